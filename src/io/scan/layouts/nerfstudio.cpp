#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "io/scan/calibration.hpp"
#include "io/scan/json_files.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_convention.hpp"
#include "io/scan/pose_file.hpp"

// nerfstudio's or instant-ngp's transforms.json, with a depth_file_path or a depth_path for each
// frame.
namespace voxweld::scan_io {
namespace {

using Frames = std::vector<TransformsFrame>;

constexpr const char* kSource = "transforms.json";

Distortion distortion_of(const TransformsFrame& frame) {
  const Numbers& t = frame.distortion;
  if (is_fisheye(lower_case(frame.camera_model)))
    return distortion_from_terms({t[0], t[1], t[2], t[3]}, true);
  // Its k4 multiplies, where OpenCV's divides.
  if (t[3] != 0) throw Error("a k4 is read only for a fisheye");
  return distortion_from_terms({t[0], t[1], t[4], t[5], t[2]}, false);
}

Camera frame_camera(const TransformsFrame& frame, Size depth, Warnings& warnings) {
  const bool has_size = !std::isnan(frame.width) && !std::isnan(frame.height);
  const Size size = has_size ? checked_size(frame.width, frame.height) : depth;
  const auto or_else = [](double value, double other) { return std::isnan(value) ? other : value; };
  const auto [across, down] = frame.field_of_view;
  const double fx = or_else(frame.intrinsics.fx, size.width / 2.0 / std::tan(across / 2));
  const double fy =
      or_else(frame.intrinsics.fy, or_else(size.height / 2.0 / std::tan(down / 2), fx));
  // Both programs count from the image's corner.
  const Camera camera{{fx, fy, or_else(frame.intrinsics.cx, size.width / 2.0) - 0.5,
                       or_else(frame.intrinsics.cy, size.height / 2.0) - 0.5},
                      has_size ? size : Size(),
                      kSource,
                      distortion_of(frame)};
  if (!is_valid(camera.intrinsics)) throw Error("no intrinsics: it needs fl_x, fl_y, cx and cy");
  return has_size ? rescaled(camera, depth) : choose_camera({camera}, depth, warnings);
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
    const bool has_extension = mentions(file_name(listed), {"."});
    return listed.empty() ? listed : folder.resolve(listed) + (has_extension ? "" : ".png");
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
    return with_context(kSource, [&] { return frame_camera((*frames)[position], size, warnings); });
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
