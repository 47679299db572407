#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "io/scan/json_files.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_file.hpp"

// nerfstudio's transforms.json, with a depth_file_path for each frame.
namespace voxweld::scan_io {
namespace {

using Frames = std::vector<TransformsFrame>;

constexpr const char* kSource = "transforms.json";

Camera frame_camera(const TransformsFrame& frame, Size depth, Warnings& warnings) {
  const std::string& model = frame.camera_model;
  if (!model.empty() && model != "OPENCV" && !model.ends_with("PINHOLE") &&
      !model.ends_with("RADIAL")) {
    throw Error(fmt::format("{}: the camera_model {} is not a pinhole", kSource, quote(model)));
  }
  if (!is_valid(frame.intrinsics)) {
    throw Error(fmt::format("{}: no intrinsics: it needs fl_x, fl_y, cx and cy", kSource));
  }
  if (frame.has_distortion)
    warnings.emplace_back("the lens distortion in transforms.json is ignored");
  if (std::isnan(frame.width) || std::isnan(frame.height)) {
    return choose_camera({{frame.intrinsics, {}, kSource}}, depth, warnings);
  }
  const Size size = with_context(kSource, [&] { return checked_size(frame.width, frame.height); });
  return rescaled({frame.intrinsics, size, kSource}, depth, warnings);
}

Pose frame_pose(const TransformsFrame& frame) {
  const Pose opengl = with_context(kSource, [&] { return pose_from_numbers(frame.matrix); });
  return with_axes(opengl, {1, -1, -1}, {1, 1, 1});
}

}  // namespace

std::optional<Listing> list_nerfstudio(const Folder& folder) {
  const std::string path = folder.file({kSource});
  if (path.empty()) return std::nullopt;
  const auto frames = std::make_shared<Frames>(parse_file(path, parse_transforms));
  const std::size_t without_depth =
      std::erase_if(*frames, [](const TransformsFrame& frame) { return frame.depth.empty(); });
  if (frames->empty()) {
    if (folder.subfolder({"depth"}).exists()) return std::nullopt;
    throw Error(path + ": no frame has a depth_file_path, so there is no depth to fuse");
  }
  // Structure from motion lists frames in the order that it placed them.
  std::stable_sort(frames->begin(), frames->end(),
                   [](const auto& a, const auto& b) { return natural_less(a.depth, b.depth); });

  Listing listing;
  listing.layout = "nerfstudio";
  if (without_depth > 0) {
    listing.warnings.push_back(
        fmt::format("ignored {} frames that have no depth_file_path", without_depth));
  }
  const auto resolve = [&](const std::string& listed) {
    return listed.empty() ? listed : folder.resolve(listed);
  };
  Paths depth;
  for (const TransformsFrame& frame : *frames) depth.push_back(resolve(frame.depth));
  std::vector<double> stamps;
  listing.clock = read_stamps(depth, stamps);
  for (std::size_t i = 0; i < depth.size(); ++i) {
    const TransformsFrame& frame = (*frames)[i];
    listing.frames.push_back({stamps[i], depth[i], resolve(frame.color), resolve(frame.mask)});
  }
  listing.full_weight_level = 1;
  listing.set_default_scale(1000);
  listing.camera_varies = true;
  listing.camera = [frames](std::size_t position, Size size, Warnings& warnings) {
    return frame_camera((*frames)[position], size, warnings);
  };
  if (std::any_of(frames->begin(), frames->end(), [](auto& f) { return !f.matrix.empty(); })) {
    listing.poses = [frames](const Listing&, Warnings&) {
      return Poses{kSource, [frames](std::size_t i) { return frame_pose((*frames)[i]); }};
    };
  }
  return listing;
}

}  // namespace voxweld::scan_io
