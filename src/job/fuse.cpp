#include "job/fuse.hpp"

#include <cmath>
#include <stdexcept>

#include "io/message.hpp"
#include "io/output/preview.hpp"
#include "io/output/whole_file.hpp"
#include "job/steps.hpp"
#include "job/stopwatch.hpp"

namespace voxweld::job {
namespace {

namespace fs = std::filesystem;

void check_options(const FuseOptions& options) {
  if (options.volume.max_depth > 0 && options.volume.min_depth >= options.volume.max_depth) {
    throw InvalidOption(compose("{} ({:g}) must be below {} ({:g})", option::kMinDepth,
                                options.volume.min_depth, option::kMaxDepth,
                                options.volume.max_depth));
  }
  check_outputs(options.outputs(), {{option::kPoses, options.scan.poses_file},
                                    {option::kLoadMap, options.load_map, FileKind::map}});
}

Volume new_volume(const VolumeOptions& options) {
  try {
    return Volume(options);
  } catch (const std::invalid_argument& error) {
    throw InvalidOption(
        compose("{} and {}: {}", option::kVoxelSize, option::kTruncation, message_of(error)));
  }
}

Volume loaded_volume(const FuseOptions& options) {
  Volume volume = Volume::load(options.load_map, options.volume);
  const auto require_same = [&](const Option& option, double asked, double saved) {
    if (std::abs(asked - saved) <= 1e-6 * saved) return;
    throw InvalidOption(compose("{} is {:g}, but {} was made with {:g}; leave it out", option,
                                asked, options.load_map.string(), saved));
  };
  if (options.voxel_size_given) {
    require_same(option::kVoxelSize, options.volume.voxel_size, volume.options().voxel_size);
  }
  if (options.volume.truncation) {
    require_same(option::kTruncation, *options.volume.truncation, *volume.options().truncation);
  }
  return volume;
}

// The map goes first: it holds all the work, and meshing may be what fails.
void write_results(Run& run, const Volume& volume) {
  const FuseOptions& files = run.options;
  run.outputs.write(option::kSaveMap, files.save_map,
                    [&](const fs::path& file) { volume.save(file); });
  run.outputs.write(option::kTrajectory, files.trajectory,
                    [&](const fs::path& file) { io::write_trajectory(file, run.log.path); });
  if (files.surface.mesh.empty() && files.surface.cloud.empty() && files.preview.empty() &&
      files.report.empty()) {
    return;
  }
  const Mesh mesh = run.outputs.write_surface(volume, files.surface);
  run.vertices = mesh.vertices.size();
  run.triangles = mesh.triangles.size();
  if (mesh.triangles.empty()) return;
  run.outputs.write(option::kPreview, files.preview, [&](const fs::path& file) {
    std::vector<Pose> path;
    path.reserve(run.log.path.size());
    for (const io::StampedPose& entry : run.log.path) path.push_back(entry.camera_to_world);
    io::write_preview(file, mesh, path);
  });
}

}  // namespace

std::vector<NamedFile> FuseOptions::outputs() const {
  std::vector<NamedFile> files = surface.files();
  files.insert(files.end(), {{option::kSaveMap, save_map, FileKind::map},
                             {option::kTrajectory, trajectory},
                             {option::kPreview, preview, FileKind::picture},
                             {option::kReport, report}});
  return files;
}

Run fuse(const OpenSource& open, const FuseOptions& options, Observer& observer, Volume* volume) {
  const Stopwatch clock;
  check_options(options);
  Run run(options, observer);
  const std::unique_ptr<io::FrameSource> source = open(options.scan);
  run.scan = source->info();
  run.length = source->length();
  run.plan.track = options.track || !run.scan.has_poses();
  run.plan.carve = options.carve.value_or(run.plan.track);
  run.plan.strict = options.scan.strict;

  const Stopwatch startup;
  std::optional<Volume> own_volume;
  if (volume == nullptr) {
    own_volume = options.load_map.empty() ? new_volume(options.volume) : loaded_volume(options);
    volume = &*own_volume;
  }
  run.startup_seconds = startup.seconds();
  run.volume = volume->options();

  observer.on_start(run);
  for (const Message& warning : source->warnings()) run.outputs.warn(warning);
  run.log = fuse_frames(*source, *volume, run.plan, observer);
  run.map_bytes = volume->memory_bytes();
  observer.on_fused(run);
  judge_fusion(run);
  if (run.log.fused_anything()) write_results(run, *volume);
  run.seconds = clock.seconds() - run.startup_seconds;

  // The search needs the map's memory, and a source that comes to an end.
  if (run.log.out_of_memory && own_volume && run.length) {
    own_volume.reset();
    advise_voxel_size(run, open, observer);
  }
  run.outputs.write(option::kReport, options.report, [&](const fs::path& file) {
    io::write_whole_file(file, report_json(run, observer));
  });
  return run;
}

}  // namespace voxweld::job
