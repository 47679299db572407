#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include "cli/console.hpp"
#include "cli/fuse_run.hpp"
#include "cli/signals.hpp"
#include "cli/spelling.hpp"
#include "io/output/preview.hpp"
#include "io/output/whole_file.hpp"
#include "voxweld/error.hpp"

namespace voxweld::cli {
namespace {

void check_usage(const FuseArguments& arguments) {
  if (arguments.volume.min_depth >= arguments.volume.max_depth) {
    throw UsageError(fmt::format("--min-depth ({:g}) must be below --max-depth ({:g})",
                                 arguments.volume.min_depth, arguments.volume.max_depth));
  }
  check_outputs(
      {{"-o", arguments.surface.mesh, FileKind::mesh},
       {"--cloud", arguments.surface.cloud, FileKind::cloud},
       {"--save-map", arguments.save_map, FileKind::map},
       {"--trajectory", arguments.trajectory},
       {"--preview", arguments.preview, FileKind::picture},
       {"--report", arguments.report}},
      {{"--poses", arguments.scan.poses_file}, {"--load-map", arguments.load_map, FileKind::map}});
}

Volume new_volume(const VolumeOptions& options) {
  try {
    return Volume(options);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("--voxel and --truncation: {}", error.what()));
  }
}

Volume loaded_volume(const FuseArguments& arguments) {
  Volume volume = Volume::load(arguments.load_map, arguments.volume);
  const auto require_same = [&](const char* flag, double asked, double saved) {
    if (std::abs(asked - saved) <= 1e-6 * saved) return;
    throw UsageError(fmt::format("{} is {:g}, but {} was made with {:g}; leave the flag out", flag,
                                 asked, arguments.load_map.string(), saved));
  };
  if (arguments.voxel_size_given) {
    require_same("--voxel", arguments.volume.voxel_size, volume.options().voxel_size);
  }
  if (arguments.volume.truncation) {
    require_same("--truncation", *arguments.volume.truncation, *volume.options().truncation);
  }
  return volume;
}

void print_plan(FuseRun& run) {
  print_scan(run.scan);
  if (!run.plan.track) {
    print_row("Poses", "given, from " + with_flags(run.scan.poses_source));
  } else {
    print_row("Poses", run.scan.has_poses() ? "track" : "track, since the scan has none");
  }
  print_row("Device", run.volume.device);
}

// The map goes first: it holds all the work, and meshing may be what fails.
void write_results(FuseRun& run, const Volume& volume) {
  const FuseArguments& files = run.arguments;
  run.outputs.write("Map", files.save_map, [&] { volume.save(files.save_map); });
  run.outputs.write("Trajectory", files.trajectory,
                    [&] { io::write_trajectory(files.trajectory, run.log.path); });
  if (files.surface.mesh.empty() && files.surface.cloud.empty() && files.preview.empty() &&
      files.report.empty()) {
    return;
  }
  const Mesh mesh = run.outputs.write_surface(volume, files.surface);
  run.vertices = mesh.vertices.size();
  run.triangles = mesh.triangles.size();
  if (mesh.triangles.empty()) return;
  run.outputs.write("Preview", files.preview, [&] {
    std::vector<Pose> path;
    path.reserve(run.log.path.size());
    for (const io::StampedPose& entry : run.log.path) path.push_back(entry.camera_to_world);
    io::write_preview(files.preview, mesh, path);
  });
}

void warn_of(const FrameProblem& problem) {
  print_warning(fmt::format("{} {}: {}", problem.skipped ? "skipped" : "kept", problem.name,
                            with_flags(problem.cause)));
}

}  // namespace

bool fuse(const FuseArguments& arguments) {
  const Stopwatch clock;
  check_usage(arguments);
  FuseRun run;
  run.arguments = arguments;
  Scan scan = open_scan(arguments.input, arguments.scan);
  run.scan = scan.info();
  run.plan.track = arguments.scan.poses == PoseUse::optional || !run.scan.has_poses();
  run.plan.carve = arguments.carve.value_or(run.plan.track);
  run.plan.strict = arguments.scan.strict;

  const Stopwatch startup;
  std::optional<Volume> volume =
      arguments.load_map.empty() ? new_volume(arguments.volume) : loaded_volume(arguments);
  run.startup_seconds = startup.seconds();
  run.volume = volume->options();

  const InterruptGuard interrupt_guard;
  print_plan(run);
  for (const Message& warning : scan.warnings()) run.outputs.warn(with_flags(warning));
  run.log = fuse_frames(scan, *volume, run.plan, warn_of);
  run.map_bytes = volume->memory_bytes();
  summarize_fusion(run);
  if (run.log.fused_anything()) write_results(run, *volume);
  run.seconds = clock.seconds() - run.startup_seconds;

  if (run.log.out_of_memory) {
    volume.reset();
    advise_voxel_size(run);
  }
  run.outputs.write("Report", arguments.report,
                    [&] { io::write_whole_file(arguments.report, report_json(run)); });
  if (!run.outputs.errors().empty()) return false;
  print_row("Time", fmt::format("{:.2f} s, of which {:.2f} s was start-up",
                                run.seconds + run.startup_seconds, run.startup_seconds));
  return true;
}

}  // namespace voxweld::cli
