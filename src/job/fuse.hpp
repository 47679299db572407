#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/frame_source.hpp"
#include "job/fusion.hpp"
#include "job/observer.hpp"
#include "job/outputs.hpp"

// A whole run, from a source to its outputs.
namespace voxweld::job {

enum class World { upright, first_camera };

/// An empty path is a file that was not asked for.
struct FuseOptions {
  /// The source's name, for the report.
  std::filesystem::path input;
  ScanOptions scan;
  /// Ignores the source's poses. A source without any is always tracked.
  bool track = false;
  /// Tracks, with the source's poses as odometry.
  bool refine = false;
  /// When tracking. The source is then read twice.
  bool close_loops = false;
  /// By default, when tracking.
  std::optional<bool> carve;
  /// Of a scan that is tracked into a new map. By default upright, unless the volume is the
  /// caller's.
  std::optional<World> world;
  /// A camera path to measure the run's against, in place of the source's poses.
  std::filesystem::path reference;

  VolumeOptions volume;
  /// Otherwise it is a loaded map's, or is picked to suit the source.
  bool voxel_size_given = false;
  std::filesystem::path load_map;

  SurfaceOutputs surface;
  std::filesystem::path save_map;
  std::filesystem::path trajectory;
  /// By default what the extension says.
  std::optional<io::TrajectoryFormat> trajectory_format;
  std::filesystem::path preview;
  std::filesystem::path report;
  /// These two show the run in Rerun: in a window, and in a file.
  bool view = false;
  std::filesystem::path record;

  [[nodiscard]] std::vector<NamedFile> outputs() const;
};

/// All that one run has found and done.
struct Run {
  Run(FuseOptions asked, Observer& observer) : options(std::move(asked)), outputs(observer) {}

  FuseOptions options;
  ScanInfo scan;
  std::optional<std::size_t> length;
  FusionPlan plan;
  /// As the volume resolved them.
  VolumeOptions volume;
  std::string device_note;
  FusionLog log;
  Outputs outputs;

  std::size_t map_bytes = 0;
  std::size_t vertices = 0;
  std::size_t triangles = 0;
  double startup_seconds = 0;
  double seconds = 0;
  std::optional<double> fitting_voxel_size;
};

using OpenSource = std::function<std::unique_ptr<io::FrameSource>(const ScanOptions&)>;

/// Checks the outputs, opens the source, fuses it, and writes the outputs. The frames go into
/// `volume` if there is one, and else into the map that the options describe. Throws what stops it
/// before there is anything to write; later failures are in Run::outputs.
Run fuse(const OpenSource& open, const FuseOptions& options, Observer& observer,
         Volume* volume = nullptr);

}  // namespace voxweld::job
