#include "job/reference.hpp"

#include <algorithm>
#include <utility>

#include "io/eval/pairing.hpp"
#include "io/eval/path_error.hpp"
#include "io/message.hpp"

namespace voxweld::job {
namespace {

std::size_t selected_poses(const eval::PathPoses& poses, const FrameRange& range) {
  std::size_t count = 0;
  const std::size_t stop = std::min(range.stop.value_or(poses.size()), poses.size());
  for (std::size_t i = range.start; i < stop; ++i) {
    if ((i - range.start) % range.step == 0 && poses[i]) ++count;
  }
  return count;
}

}  // namespace

ReferencePath::ReferencePath(const FuseOptions& options, const io::FrameSource& source,
                             Outputs& outputs) {
  if (options.reference.empty()) return;
  eval::CameraPath frames;
  frames.name = "the scan";
  frames.stamps = source.timestamps();
  frames.poses.resize(frames.stamps.size());
  if (frames.stamps.empty()) {
    throw InvalidOption(compose("{} needs a source that lists its frames", option::kReference));
  }
  std::vector<Message> warnings;
  const eval::CameraPath reference = eval::read_camera_path(options.reference.string(), warnings);
  std::vector<NamedFile> inputs;
  inputs.reserve(reference.files.size());
  for (const std::string& file : reference.files) inputs.push_back({option::kReference, file});
  check_outputs(options.outputs(), inputs);

  eval::Pairing pairing = eval::pair_paths(frames, reference, warnings);
  for (const Message& warning : warnings) outputs.warn(warning);
  poses_ = std::move(pairing.reference);
  if (const std::size_t pairs = selected_poses(poses_, options.scan.frames);
      pairs < eval::kLeastPairs) {
    throw Error(fmt::format("only {} of {} could be paired with {}, by {}; it takes {}", pairs,
                            counted(source.info().selected_frames, "frame"), reference.name,
                            pairing.by, eval::kLeastPairs));
  }
  // As the run's own trajectory would be compared with it.
  axes_are_assumed_ = source.has_y_up() && !reference.y_up;
  if (source.has_y_up() || reference.y_up) poses_ = eval::mirrored(std::move(poses_));
}

void ReferencePath::measure(Run& run) const {
  if (poses_.empty()) return;
  eval::PathPoses path(poses_.size());
  for (const io::PathEntry& entry : run.log.path) path.at(entry.position) = entry.camera_to_world;
  const eval::AbsoluteError error = eval::absolute_error(path, poses_);
  run.log.trajectory_error = error.rms;
  const std::string name = run.options.reference.string();
  if (error.pairs < run.log.fused) {
    run.outputs.warn(compose("{} has a pose for {} of {}", name, error.pairs,
                             counted(run.log.fused, "fused frame")));
  }
  if (axes_are_assumed_ && eval::fits_better_mirrored(path, poses_)) {
    run.outputs.warn(mirror_warning(name));
  }
}

Message mirror_warning(const std::string& name) {
  return compose(
      "{} is taken to be in ICL-NUIM's axes, but its mirror image fits far better; reverse its y "
      "axis",
      name);
}

}  // namespace voxweld::job
