#include "job/fuse.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <stdexcept>

#include "core/lidar_axes.hpp"
#include "io/message.hpp"
#include "io/output/file_lock.hpp"
#include "io/output/map_file.hpp"
#include "io/output/preview.hpp"
#include "io/output/whole_file.hpp"
#include "io/y_up.hpp"
#include "job/reference.hpp"
#include "job/run_view.hpp"
#include "job/steps.hpp"
#include "job/stopwatch.hpp"
#include "map/resample.hpp"

namespace voxweld::job {
namespace {

namespace fs = std::filesystem;

void check_options(const FuseOptions& options) {
  if (options.volume.max_depth > 0 && options.volume.min_depth >= options.volume.max_depth) {
    throw InvalidOption(compose("{} ({:g}) must be below {} ({:g})", option::kMinDepth,
                                options.volume.min_depth, option::kMaxDepth,
                                options.volume.max_depth));
  }
  if (options.refine && !options.close_loops) {
    throw InvalidOption(compose("{} closes loops, so it cannot go with {}", option::kRefine,
                                option::kNoLoopClosure));
  }
  check_outputs(options.outputs(), {{option::kPoses, options.scan.poses_file},
                                    {option::kLoadMap, options.load_map, FileKind::map}});
}

/// Settles what differs for a LiDAR, whose source has always given or tracked its poses.
void adapt_to_lidar(FuseOptions& options, const ScanInfo& scan) {
  refuse_options("a LiDAR", {{option::kRefine, options.refine}});
  if (scan.poses_source == io::kLidarOdometry && !options.load_map.empty() &&
      !options.volume.same_world) {
    throw InvalidOption(
        compose("a LiDAR is not tracked in a loaded map; give {}, in the map's world frame",
                option::kPosesFile));
  }
  options.track = false;
  options.surface.texture = false;
}

/// Whether the poses are of another world frame than the map, and are to be aligned with it.
bool needs_aligning(Volume& volume, const std::vector<ScanFrame>& sample,
                    const Pose& volume_from_source, bool can_align) {
  std::vector<PosedFrame> posed;
  for (const ScanFrame& one : sample) {
    if (one.camera_to_world)
      posed.push_back({one.frame, volume_from_source * *one.camera_to_world});
  }
  try {
    volume.check_world(posed);
  } catch (const std::invalid_argument&) {
    // The run names the faulty frame when it comes to it.
    return false;
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error&) {
    if (can_align) return true;
    throw;
  }
  return false;
}

std::vector<io::PathEntry> path_in_source_world(const Run& run) {
  std::vector<io::PathEntry> path = run.log.path;
  for (io::PathEntry& entry : path) {
    if (entry.camera_to_world && run.plan.volume_from_source != Pose())
      entry.camera_to_world = run.plan.volume_from_source.inverse() * *entry.camera_to_world;
  }
  return path;
}

void save_map(const Run& run, const Volume& volume, const fs::path& file) {
  const Pose& motion = run.log.path_from_volume;
  const bool begins_lidar_world =
      run.scan.poses_source == io::kLidarOdometry && run.options.load_map.empty();
  if (motion == Pose() && !begins_lidar_world) return volume.save(file);
  Voxels map = volume.export_voxels();
  if (begins_lidar_world) {
    // The volume took the tracked poses for given ones, which all maps share.
    const std::string_view bytes(reinterpret_cast<const char*>(map.voxels.data()),
                                 std::span(map.voxels).size_bytes());
    map.world = std::max<std::uint64_t>(std::hash<std::string_view>()(bytes), kUnknownWorld + 1);
  } else {
    // It is no longer the first camera's, which other maps may be.
    const std::uint64_t world = map.world ^ std::hash<double>()(motion.translation()[2]);
    map = resample(map, motion);
    map.world = std::max(world, kUnknownWorld);
  }
  io::write_map_file(file, map);
}

/// With what the run knows of the way up.
SurfaceOutputs surface_of(const Run& run, const io::FrameSource& source) {
  SurfaceOutputs surface = run.options.surface;
  ModelOptions& model = surface.model;
  model.transform = run.log.path_from_volume;
  const bool has_own_poses = (!run.plan.track || run.plan.refine) && run.options.load_map.empty();
  if (run.plan.upright) {
    const auto matrix = model.transform.matrix();
    model.up = Up{{matrix[8], matrix[9], matrix[10]}};
  } else if (model.up) {
    model.up = run.plan.up;
  } else if (const auto up = source.up(); up && has_own_poses) {
    model.up = Up{*up};
  }
  return surface;
}

void write_results(Run& run, const io::FrameSource& source, const Volume& volume,
                   const io::FileLock& map_lock) {
  const FuseOptions& files = run.options;
  Outputs& outputs = run.outputs;
  bool is_whole = !run.log.interrupted && outputs.errors().empty();
  // The map goes first: it holds all the work, and meshing may be what fails.
  outputs.stage(option::kSaveMap, files.save_map,
                [&](const fs::path& file) { save_map(run, volume, file); });
  outputs.stage(option::kTrajectory, files.trajectory, [&](const fs::path& file) {
    write_trajectory(files, source, path_in_source_world(run), file);
  });
  // Said at once, since a scheduler's SIGKILL may follow its SIGTERM before the mesh is done.
  if (!is_whole) outputs.commit(false);

  outputs.stage_floor_plan(volume, surface_of(run, source), is_whole);
  std::optional<Model> model;
  if (!files.surface.mesh.empty() || !files.surface.cloud.empty() || !files.preview.empty() ||
      !files.report.empty()) {
    model = outputs.make_model(volume, run.log.keyframes.value(), surface_of(run, source));
    is_whole = is_whole && model;
  }
  if (map_lock.was_bypassed()) {
    outputs.fail(compose("another program wrote {} during this run", files.save_map.string()));
    is_whole = false;
  }
  outputs.commit(is_whole);
  if (!model) return;

  run.vertices = model->mesh.vertices.size();
  run.triangles = model->mesh.triangles.size();
  outputs.stage_surface(*model, files.surface, is_whole);
  outputs.stage(option::kPreview, files.preview, [&](const fs::path& file) {
    LiveView::Path path = poses_of(run.log);
    for (std::optional<Pose>& pose : path) {
      if (pose && io::is_lidar(run.scan)) pose = *pose * camera_in_lidar();
    }
    std::vector<std::pair<Pose, Pose>> loops;
    for (const auto& [from, to] : loops_of(run.log))
      loops.emplace_back(path[from].value(), path[to].value());
    io::write_preview(file, model->full_mesh, path, loops);
  });
  outputs.commit(is_whole);
}

}  // namespace

void write_trajectory(const FuseOptions& options, const io::FrameSource& source,
                      std::span<const io::PathEntry> path, const fs::path& file) {
  io::write_trajectory(file, path,
                       options.trajectory_format ? *options.trajectory_format
                                                 : io::trajectory_format_of(options.trajectory),
                       source.has_y_up() || options.trajectory.string().ends_with(io::kYUpSuffix));
}

std::vector<NamedFile> FuseOptions::outputs() const {
  std::vector<NamedFile> files = surface.files();
  files.insert(files.end(), {{option::kSaveMap, save_map, FileKind::map},
                             {option::kTrajectory, trajectory,
                              trajectory_format ? FileKind::text : FileKind::trajectory},
                             {option::kPreview, preview, FileKind::picture},
                             {option::kRecord, record, FileKind::recording},
                             {option::kReport, report}});
  return files;
}

Run fuse(const OpenSource& open, const FuseOptions& options, Observer& observer, Volume* volume) {
  const Stopwatch clock;
  check_options(options);
  const io::FileLock map_lock(options.save_map);
  Run run(options, observer);
  const std::unique_ptr<io::FrameSource> source = open(options.scan);
  std::future<std::vector<ScanFrame>> sampling;
  if (volume == nullptr)
    sampling =
        std::async(std::launch::async, [&] { return source->sample(kSampledFrames, false); });
  protect_source(options.outputs(), *source);
  const ReferencePath reference(options, *source, run.outputs);
  run.scan = source->info();
  run.length = source->length();
  const bool is_lidar = io::is_lidar(run.scan);
  if (is_lidar) adapt_to_lidar(run.options, run.scan);
  FusionPlan& plan = run.plan;
  plan.track = run.options.track || options.refine || !run.scan.has_poses();

  std::vector<ScanFrame> sampled;
  if (sampling.valid()) sampled = sampling.get();
  const DepthSample sample(sampled, options.volume);
  const Stopwatch startup;
  std::optional<Volume> own_volume;
  if (volume == nullptr) {
    const auto posed =
        std::ranges::find_if(sampled, [](auto& one) { return one.camera_to_world.has_value(); });
    const bool keeps_world = posed != sampled.end() && (!plan.track || options.refine);
    own_volume =
        options.load_map.empty()
            ? new_volume(run, *source, sample, keeps_world ? posed->camera_to_world : std::nullopt)
            : loaded_volume(options);
    volume = &*own_volume;
  }
  run.startup_seconds = startup.seconds();
  run.volume = volume->options();
  run.device_note = volume->device_note();

  plan.volume_from_source = Pose::from_rotation_vector(run.volume.origin, {}).inverse();
  const bool aligns =
      !plan.track && !is_lidar && !options.load_map.empty() &&
      needs_aligning(*volume, sampled, plan.volume_from_source, options.close_loops);
  plan.track = plan.track || aligns;
  plan.refine = options.refine || aligns;
  plan.close_loops = plan.track && options.close_loops;
  plan.carve = options.carve.value_or(plan.track);
  plan.strict = options.scan.strict;
  plan.texture = run.options.surface.wants_texture();
  const bool begins_world = plan.track && !plan.refine && options.load_map.empty();
  if (options.world && !begins_world) {
    throw InvalidOption(
        compose("{} is for a scan that is tracked into a new map; given poses and a "
                "loaded map keep their frame",
                option::kWorld));
  }
  plan.upright = begins_world && own_volume && options.world != World::first_camera;
  plan.up = options.surface.model.up;
  // Only a camera's axes are tilted against the way up.
  if (plan.up && !begins_world) plan.up->is_rough = false;

  RunView view(run);
  plan.view = view.get();
  observer.on_start(run);
  if (aligns) {
    run.outputs.warn(compose(
        "the scan's poses are in another world frame than {}, so they serve as "
        "odometry, and the scan is aligned with the map. If the two do share a world frame, set {}",
        options.load_map.string(), option::kSameWorld));
  }
  std::size_t warned = 0;
  const auto pass_on_warnings = [&] {
    for (const std::vector<Message> all = source->warnings(); warned < all.size(); ++warned)
      run.outputs.warn(all[warned]);
  };
  pass_on_warnings();
  if (check_room(run, sample)) {
    run.log = run.plan.close_loops ? fuse_in_two_passes(*source, *volume, run.plan, observer)
                                   : fuse_frames(*source, *volume, run.plan, observer);
    pass_on_warnings();
    run.log.dropped_frames = source->dropped_frames();
    if (run.log.dropped_frames && run.log.fused > 0) run.log.interrupted = false;
    reference.measure(run);
    run.map_bytes = volume->memory_bytes();
    observer.on_fused(run);
    judge_fusion(run);
    if (run.log.out_of_memory && own_volume) advise_voxel_size(run);
    if (run.log.fused > 0) write_results(run, *source, *volume, map_lock);
    write_segments(run, *source);
  }
  view.finish(run, *volume);
  plan.view = nullptr;
  run.seconds = clock.seconds() - run.startup_seconds;
  run.outputs.stage(option::kReport, options.report, [&](const fs::path& file) {
    io::write_whole_file(file, report_json(run, observer));
  });
  // It is the account of this run, however that went: an earlier one would pass for it.
  run.outputs.commit(true);
  return run;
}

}  // namespace voxweld::job
