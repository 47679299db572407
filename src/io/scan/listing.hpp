#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/scan/camera.hpp"
#include "io/scan/files.hpp"
#include "io/scan/pose_columns.hpp"
#include "io/scan/sequence.hpp"
#include "voxweld/scan.hpp"

// The interface between the layouts and the rest of the reader.
namespace voxweld::scan_io {

/// Paths. Only `depth` is never empty, and any file may turn out to be missing.
struct FrameFiles {
  double timestamp = 0;
  std::string depth;
  std::string color = {};
  /// Confidences.
  std::string weight = {};
  std::string mask = {};
};

struct DepthScale {
  double units_per_metre = 0;
  Message source;
  /// Not the scan's own, so the check may correct it.
  bool is_default = false;
  /// The scene has no metres, so no depth is unlikely.
  bool is_arbitrary = false;
};

/// The camera-to-world pose at a position, if poses are stored in this convention.
/// Throws an Error that says why a frame has none. Several threads may call it at once.
using PoseAt = std::function<Pose(std::size_t position, const PoseConvention&)>;

struct Poses {
  /// Empty if the scan has none.
  Message source;
  PoseAt at;
  /// Whether they are stored as in io/y_up.hpp. `at` gives them in voxweld's axes all the same.
  bool y_up = false;
  /// The way up in their world, if the layout says.
  std::optional<std::array<double, 3>> up = std::nullopt;
  /// What the layout or the file says.
  PoseConvention convention = {};
  bool has_quaternions = false;
  /// Then the columns are in order already.
  bool header_has_w_first = false;
  /// As in PoseColumns.
  std::string unknown_header = {};

  void describe(const PoseColumns& columns);
};

/// Points in the poses' world that a frame shows.
using Landmarks = std::vector<std::array<double, 3>>;

class Mount;

/// A scan's files. Cameras, scales and poses are read on request, so that a bad file does no harm
/// once an option replaces it. A layout leaves unset the functions that it has no answer to.
struct Listing {
  std::string layout;
  std::vector<FrameFiles> frames;
  Clock clock = Clock::frame_numbers;
  /// Then each depth file is a cloud, and there are no cameras.
  bool is_lidar = false;
  /// A file that holds the frames' colour, until use_video() has opened it.
  std::string video;
  /// The recordings that the paths lead into.
  std::vector<std::shared_ptr<const Mount>> mounts;
  /// The level in a weight image that stands for full weight; 0 if only the images can tell.
  int full_weight_level = 0;
  std::string confidence_source;
  /// Where the masks are; empty if there are none.
  std::string masks_source;
  /// Set if there are masks that cannot be used.
  Message masks_fault;
  Warnings warnings;
  /// Those that matter only if colour is wanted.
  Warnings color_warnings;

  /// For depth images of this size.
  std::function<Camera(std::size_t position, Size depth, Warnings&)> camera;
  /// Whether to ask for each frame's camera, from any thread, and not only for the first.
  bool camera_varies = false;
  /// Nothing if colour is registered to depth.
  std::function<std::optional<Camera>(const Camera& depth, Size color, Warnings&)> color_camera;
  /// Nothing means millimetres for integers, and metres for floats.
  std::function<std::optional<DepthScale>(Size depth)> depth_scale;
  std::function<Poses(const Listing&, Warnings&)> poses;
  /// For each frame, or for none.
  std::function<std::vector<Landmarks>(const Listing&)> landmarks;
  /// Takes a LiDAR's frame to the one that the scan's own poses are of, if the scan says.
  std::function<std::optional<Pose>()> lidar_mount;

  [[nodiscard]] std::vector<double> timestamps() const;
  /// Lists the depth frames. A few frames that only `known` has are listed too, as missing.
  void set_depth(const Sequence& depth, const std::vector<double>& known = {});
  /// The sequence among these images. Trouble with colour is a warning, since depth can do without.
  Sequence color_sequence(const Paths& images);
  /// Pairs by number, by time or by order, as the names allow.
  void set_color(const Sequence& color);
  /// Gives each frame the image nearest in time, from a list in ascending order. Where images are
  /// much rarer than frames, only the nearest frame gets each.
  void set_color_by_time(const std::vector<double>& times, const Paths& images);
};

/// Each gives nothing if the folder is not in its layout.
std::optional<Listing> list_3d_scanner_app(const Folder& folder);
std::optional<Listing> list_colmap(const Folder& folder);
std::optional<Listing> list_icl_nuim(const Folder& folder);
std::optional<Listing> list_kitti(const Folder& folder);
std::optional<Listing> list_lidar(const Folder& folder);
std::optional<Listing> list_nerfstudio(const Folder& folder);
std::optional<Listing> list_pcd(const Folder& folder);
std::optional<Listing> list_plain(const Folder& folder);
std::optional<Listing> list_polycam(const Folder& folder);
std::optional<Listing> list_record3d(const Folder& folder);
std::optional<Listing> list_replica(const Folder& folder);
std::optional<Listing> list_scannet(const Folder& folder);
std::optional<Listing> list_seven_scenes(const Folder& folder);
std::optional<Listing> list_stray_scanner(const Folder& folder);
std::optional<Listing> list_subfolders(const Folder& folder);
std::optional<Listing> list_tum(const Folder& folder);

/// These depth files, in natural order, with the colour that the folder has for them.
Listing list_frames(const Folder& folder, const Paths& depth_files);
/// Takes the cameras and the poses from COLMAP's model, if the folder has one.
void use_colmap_model(Listing& listing, const Folder& folder);

/// The scan in this folder, or the only one in the folders below it. It has at least one frame.
Listing find_scan(const Folder& folder);
/// The same, with the files and the calibration that the options name.
Listing find_scan(const Folder& folder, const ScanOptions& options);

}  // namespace voxweld::scan_io
