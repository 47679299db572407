#include "io/message.hpp"
#include "io/output/whole_file.hpp"
#include "job/steps.hpp"

namespace voxweld::job {
namespace {

namespace fs = std::filesystem;

/// Empty for a file that was not asked for, or is a stream.
fs::path name_for(fs::path file, std::size_t segment) {
  if (file.empty() || io::is_written_directly(file)) return {};
  return file.replace_extension(fmt::format("segment-{}{}", segment, file.extension().string()));
}

FuseOptions options_for(FuseOptions options, std::size_t segment) {
  for (fs::path* file :
       {&options.save_map, &options.trajectory, &options.surface.mesh, &options.surface.cloud})
    *file = name_for(*file, segment);
  // These speak of the first segment's world.
  options.surface.model.up.reset();
  options.surface.model.crop.reset();
  options.surface.model.object = false;
  options.preview.clear();
  options.report.clear();
  options.record.clear();
  options.surface.floor_plan.clear();
  return options;
}

/// Formats without timestamps need a row for every frame.
std::vector<io::PathEntry> path_of(const Segment& segment, std::vector<io::PathEntry> path) {
  auto own = segment.path.begin();
  for (io::PathEntry& entry : path) {
    const bool is_own = own != segment.path.end() && own->position == entry.position;
    entry.camera_to_world = is_own ? own++->camera_to_world : std::nullopt;
  }
  return path;
}

void write_segment(Run& run, const io::FrameSource& source, const Segment& segment,
                   const FuseOptions& files, bool is_whole) {
  Outputs& outputs = run.outputs;
  std::vector<NamedFile> others = run.options.outputs();
  others.push_back({option::kLoadMap, run.options.load_map});
  others.push_back({option::kPoses, run.options.scan.poses_file});
  others.push_back({option::kReference, run.options.reference});
  try {
    check_outputs(files.outputs(), others);
    protect_source(files.outputs(), source);
  } catch (const std::exception& error) {
    return outputs.fail(compose("cannot write the segment: {}", message_of(error)));
  }
  outputs.stage(option::kSaveMap, files.save_map,
                [&](const fs::path& file) { segment.volume->save(file); });
  outputs.stage(option::kTrajectory, files.trajectory, [&](const fs::path& file) {
    write_trajectory(run.options, source, path_of(segment, run.log.path), file);
  });
  if (files.surface.mesh.empty() && files.surface.cloud.empty()) return;
  try {
    outputs.stage_surface({*segment.volume, segment.keyframes, files.surface.model_options()},
                          files.surface, is_whole);
  } catch (const std::exception& error) {
    outputs.fail(compose("cannot make the segment's mesh: {}", message_of(error)));
  }
}

}  // namespace

void write_segments(Run& run, const io::FrameSource& source) {
  Outputs& outputs = run.outputs;
  // A scan that the loaded map has refused is an error, but its segments are whole.
  const bool is_whole = !run.log.interrupted && !run.log.out_of_memory &&
                        (run.log.fused == 0 || outputs.errors().empty());
  for (const auto& [number, segment] : run.log.segments) {
    outputs.warn(
        compose("segment {}, {} from frame {} to {}, never met {}, so it is kept apart. "
                "To join them, scan from a place that one shows to a place that the other does",
                number, counted(segment.path.size(), "frame"), segment.path.front().position,
                segment.path.back().position,
                run.options.load_map.empty() ? "the rest of the scan" : "the loaded map"));
    write_segment(run, source, segment, options_for(run.options, number), is_whole);
  }
  outputs.commit(is_whole);
  // It may be all that is left of that run, so it is not deleted.
  for (const NamedFile& next : options_for(run.options, run.log.segments.size() + 1).outputs()) {
    std::error_code error;
    if (next.file != run.options.load_map && fs::exists(next.file, error))
      outputs.warn(compose("{} is left from an earlier run, and is no part of this one",
                           next.file.string()));
  }
}

}  // namespace voxweld::job
