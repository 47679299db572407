#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "io/scan/calibration.hpp"
#include "io/scan/json_files.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_convention.hpp"
#include "io/scan/pose_file.hpp"

// nerfstudio's transforms.json, with a depth_file_path for each frame.
namespace voxweld::scan_io {
namespace {

using Frames = std::vector<TransformsFrame>;

constexpr const char* kSource = "transforms.json";

Camera frame_camera(const TransformsFrame& frame, Size depth, Warnings& warnings) {
  const std::string model = lower_case(frame.camera_model);
  if (!model.empty() && model != "opencv" && !model.ends_with("pinhole") &&
      !model.ends_with("radial")) {
    throw Error(fmt::format("{}: the camera_model {} is not a pinhole", kSource,
                            quote(frame.camera_model)));
  }
  if (!is_valid(frame.intrinsics)) {
    throw Error(fmt::format("{}: no intrinsics: it needs fl_x, fl_y, cx and cy", kSource));
  }
  if (std::isnan(frame.width) || std::isnan(frame.height)) {
    return choose_camera({{frame.intrinsics, {}, kSource, frame.distortion}}, depth, warnings);
  }
  const Size size = with_context(kSource, [&] { return checked_size(frame.width, frame.height); });
  return rescaled({frame.intrinsics, size, kSource, frame.distortion}, depth);
}

DepthScale saved_scale(const Frames& frames) {
  const double unit = frames.front().metres_per_unit;
  const auto is_alike = [&](const TransformsFrame& frame) { return frame.metres_per_unit == unit; };
  if (!(unit > 0 && std::isfinite(1 / unit)) || !std::ranges::all_of(frames, is_alike)) {
    throw Error(fmt::format("{}: the depth scale is not one positive number", kSource));
  }
  return {units_per_metre(unit), kSource};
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
    listing.frames.push_back({stamps[i], depth[i], resolve(frame.color), {}, resolve(frame.mask)});
    if (!frame.mask.empty()) listing.masks_source = kSource;
  }
  if (!std::isnan(frames->front().metres_per_unit)) {
    listing.depth_scale = [frames](Size) { return saved_scale(*frames); };
  }
  listing.camera_varies = true;
  listing.camera = [frames](std::size_t position, Size size, Warnings& warnings) {
    return frame_camera((*frames)[position], size, warnings);
  };
  set_calibration(listing, folder, {.default_scale = 1000});
  if (std::any_of(frames->begin(), frames->end(), [](auto& f) { return !f.matrix.empty(); })) {
    listing.poses = [frames](const Listing&, Warnings&) {
      const auto at = [frames](std::size_t position, const PoseConvention& convention) {
        return with_context(kSource, [&] {
          return to_camera_to_world(pose_from_numbers((*frames)[position].matrix), convention);
        });
      };
      const bool by_columns = std::ranges::any_of(*frames, is_by_columns, &TransformsFrame::matrix);
      return Poses{
          .source = kSource, .at = at, .convention = {.opengl = true, .transposed = by_columns}};
    };
  }
  return listing;
}

}  // namespace voxweld::scan_io
