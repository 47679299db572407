#include <algorithm>
#include <cmath>

#include "io/scan/listing.hpp"
#include "io/scan/pose_file.hpp"
#include "io/scan/pose_matching.hpp"

// What ScanNet's exporter writes: depth/, color/, pose/ and intrinsic/.
namespace voxweld::scan_io {
namespace {

constexpr Size kNativeColor{1296, 968};

// The exporter resizes images but not intrinsics, so the principal point must tell their size.
Camera read_camera(const std::string& path, Size size, Warnings& warnings) {
  Camera camera = read_camera_matrix(path);
  const Size native = std::min({size, kVga, kNativeColor}, [&](Size a, Size b) {
    return off_centre(camera.intrinsics, a) < off_centre(camera.intrinsics, b);
  });
  if (native == size || off_centre(camera.intrinsics, native) > 0.05) {
    return choose_camera({camera}, size, warnings);
  }
  // It keeps the top-left pixel of each cell, not the middle one: there is no half-pixel shift.
  const double x_factor = static_cast<double>(size.width) / native.width;
  const double y_factor = static_cast<double>(size.height) / native.height;
  const auto [fx, fy, cx, cy] = camera.intrinsics;
  return {{fx * x_factor, fy * y_factor, cx * x_factor, cy * y_factor},
          size,
          camera.source + ", rescaled from " + native.text()};
}

// Each takes its camera to a common frame. In ScanNet's own scans they are the identity.
Pose depth_to_color(const Folder& calibration) {
  const auto extrinsic = [&](std::string_view name) {
    const std::string path = calibration.file({name});
    return path.empty() ? Pose() : read_pose_matrix(path);
  };
  return extrinsic("extrinsic_color.txt").inverse() * extrinsic("extrinsic_depth.txt");
}

}  // namespace

std::optional<Listing> list_scannet(const Folder& folder) {
  const Folder pose_folder = folder.subfolder({"pose"});
  const Folder intrinsic_folder = folder.subfolder({"intrinsic"});
  if (!pose_folder.exists() && !intrinsic_folder.exists()) return std::nullopt;
  const Folder depth_folder = folder.subfolder({"depth"});
  if (!depth_folder.exists()) return std::nullopt;
  const Folder& calibration = intrinsic_folder.exists() ? intrinsic_folder : folder;

  Listing listing;
  listing.layout = "ScanNet";
  const Sequence color = listing.color_sequence(color_images(folder.subfolder({"color"})));
  const Sequence poses(pose_folder.files_ending({".txt"}), listing.warnings);
  listing.set_depth(Sequence(depth_images(depth_folder), listing.warnings),
                    (poses.empty() ? color : poses).stamps());
  listing.set_color(color);
  if (const std::string path = calibration.file({"intrinsic_depth.txt", "intrinsics_depth.txt"});
      !path.empty()) {
    listing.camera = [path](std::size_t, Size size, Warnings& warnings) {
      return read_camera(path, size, warnings);
    };
  }
  listing.color_camera = [calibration](const Camera& depth, Size size, Warnings& warnings) {
    const std::string path = calibration.file({"intrinsic_color.txt", "intrinsics_color.txt"});
    const Pose offset = depth_to_color(calibration);
    if (path.empty() && offset == Pose()) return std::optional<Camera>();
    Camera camera = path.empty() ? rescaled(depth, size) : read_camera(path, size, warnings);
    camera.from_depth = offset;
    return std::optional(camera);
  };
  set_pose_files(listing, poses, "pose/*.txt");
  return listing;
}

}  // namespace voxweld::scan_io
