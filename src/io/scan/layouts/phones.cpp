// The exports of iPhone apps. All have ARKit's conventions: OpenGL's camera axes, y up, and
// intrinsics for the photograph that count from the centre of its top-left pixel.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "io/scan/camera_file.hpp"
#include "io/scan/frame_files.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_convention.hpp"
#include "io/scan/pose_file.hpp"

namespace voxweld::scan_io {
namespace {

constexpr Size kPhoto{1920, 1440};

Camera camera_in(const Settings& settings, const std::string& source) {
  const std::vector<Camera> cameras = cameras_in(settings).depth;
  if (cameras.empty()) throw Error("it holds no camera");
  Camera camera = cameras[0];
  camera.source = source;
  // The 3D Scanner App states no size, but its projection matrix has 2 f / size.
  if (const Numbers& projection = settings["projectionmatrix"]; projection.size() == 16) {
    camera.size = checked_size(std::round(2 * camera.intrinsics.fx / projection[0]),
                               std::round(2 * camera.intrinsics.fy / projection[5]));
  }
  if (camera.size == Size()) camera.size = kPhoto;
  return camera;
}

Pose pose_in(const Settings& settings) {
  Numbers matrix = settings["cameraposearframe"];
  for (int i = 0; i < 12 && settings["cameraposearframe"].empty(); ++i) {
    const Numbers& entry = settings[fmt::format("t_{}{}", i / 4, i % 4)];
    matrix.insert(matrix.end(), entry.begin(), entry.end());
  }
  return pose_from_numbers(matrix);
}

template <class StoredPose>
void describe(Listing& listing, const char* app, double units_per_metre, const std::string& source,
              const StoredPose& stored) {
  listing.layout = app;
  listing.camera_varies = true;
  listing.depth_scale = [=](Size) {
    return DepthScale{units_per_metre, fmt::format("{}'s own", app)};
  };
  listing.poses = [=](const Listing&, Warnings&) {
    const auto at = [=](std::size_t position, const PoseConvention& convention) {
      return to_camera_to_world(stored(position), convention);
    };
    return Poses{.source = source, .at = at, .up = {{0, 1, 0}}, .convention = {.opengl = true}};
  };
}

/// For an app that saves a JSON file for each frame.
void describe(Listing& listing, const char* app, const std::string& source, const Paths& files) {
  const Sequence cameras(files, listing.warnings);
  const auto paths = std::make_shared<Paths>();
  for (const FrameFiles& frame : listing.frames) paths->push_back(cameras.at(frame.timestamp));
  describe(listing, app, 1000, source, [paths](std::size_t position) {
    return parse_file((*paths)[position],
                      [](auto text) { return pose_in(parse_json_settings(text)); });
  });
  listing.camera = [paths, source](std::size_t position, Size depth, Warnings&) {
    return parse_file((*paths)[position], [&](std::string_view text) {
      return rescaled(camera_in(parse_json_settings(text), source), depth);
    });
  };
}

bool mentions_key(const std::string& path, std::string_view key) {
  try {
    return parse_file(path, [&](std::string_view text) { return mentions(text, {key}); });
  } catch (const Error&) {
    return false;
  }
}

/// By its first file or its last, since either may be damaged.
bool hold_key(const Paths& files, std::string_view key) {
  return !files.empty() && (mentions_key(files.front(), key) || mentions_key(files.back(), key));
}

Numbers row_of(const Numbers& table, double number, std::size_t width) {
  if (!(number >= 0 &&
        (number + 1) * static_cast<double>(width) <= static_cast<double>(table.size())))
    return {};
  const auto first = table.begin() + static_cast<std::ptrdiff_t>(number) * width;
  return {first, first + width};
}

}  // namespace

std::optional<Listing> list_3d_scanner_app(const Folder& folder) {
  const Paths cameras = starting_with(folder.files_ending({".json"}), "frame_");
  const Paths depth = starting_with(depth_images(folder), "depth_");
  if (depth.empty() || !hold_key(cameras, "cameraPoseARFrame")) return std::nullopt;
  Listing listing;
  listing.set_depth(Sequence(depth, listing.warnings));
  listing.set_color(listing.color_sequence(starting_with(color_images(folder), "frame_")));
  describe(listing, "3D Scanner App", "frame_*.json", cameras);
  return listing;
}

std::optional<Listing> list_polycam(const Folder& folder) {
  const Paths depth = depth_images(folder.subfolder({"depth"}));
  // The corrected ones come of the app's loop closure, which it leaves out of a long scan.
  const bool is_corrected =
      !folder.subfolder({"corrected_cameras"}).files_ending({".json"}).empty();
  const std::string name = is_corrected ? "corrected_cameras" : "cameras";
  const Paths cameras = folder.subfolder({name}).files_ending({".json"});
  if (depth.empty() || !hold_key(cameras, "t_00")) return std::nullopt;
  Listing listing;
  listing.set_depth(Sequence(depth, listing.warnings));
  listing.set_color(listing.color_sequence(
      color_images(folder.subfolder({is_corrected ? "corrected_images" : "images", "images"}))));
  describe(listing, "Polycam", name + "/*.json", cameras);
  return listing;
}

std::optional<Listing> list_record3d(const Folder& folder) {
  const std::string path = folder.file({"metadata.json"});
  const Paths depth = depth_images(folder.subfolder({"depth"}));
  if (path.empty() || depth.empty() || !mentions_key(path, "\"K\"") ||
      !(mentions_key(path, "\"initPose\"") || mentions_key(path, "\"dw\"")))
    return std::nullopt;
  const auto settings = std::make_shared<const Settings>(parse_file(path, parse_json_settings));
  Listing listing = list_frames(folder, depth);
  const auto numbers = std::make_shared<Numbers>();
  for (const FrameFiles& frame : listing.frames) numbers->push_back(frame.timestamp);
  describe(listing, "Record3D", 1, "metadata.json", [=](std::size_t position) {
    const Numbers row = row_of((*settings)["poses"], (*numbers)[position], 7);
    if (row.empty())
      throw Error(fmt::format("metadata.json: no pose for frame {}", (*numbers)[position]));
    return pose_from_quaternion({row[4], row[5], row[6], row[0], row[1], row[2], row[3]});
  });
  // The front camera does not track, and repeats one pose.
  const Numbers& poses = (*settings)["poses"];
  if (poses.size() < 7 ||
      (poses.size() > 7 && std::equal(poses.begin() + 7, poses.end(), poses.begin())))
    listing.poses = nullptr;
  listing.camera = [=](std::size_t position, Size size, Warnings&) {
    return with_context("metadata.json", [&] {
      Camera camera = camera_in(*settings, "metadata.json");
      const Numbers own = row_of((*settings)["perframeintrinsiccoeffs"], (*numbers)[position], 4);
      if (!own.empty()) camera.intrinsics = intrinsics_from_numbers(own);
      return rescaled(camera, size);
    });
  };
  return listing;
}

}  // namespace voxweld::scan_io
