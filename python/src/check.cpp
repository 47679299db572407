#include "check.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cmath>

#include "frame.hpp"
#include "io/scan/camera.hpp"
#include "io/scan/check/check.hpp"
#include "io/scan/pose_convention.hpp"

namespace voxweld::python {
namespace {

double scale_of(const Frame& frame) {
  return frame.depth_scale.value_or(frame.depth.type == PixelType::uint16 ? 1000 : 1);
}

void require_valid(const Frame& frame, double depth_scale) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw std::invalid_argument(rule);
  };
  const ImageView& depth = frame.depth;
  require(depth.type != PixelType::uint8 && depth.type != PixelType::boolean &&
              depth.channels == 1 && depth.width > 0 && depth.height > 0,
          "depth must be images of uint16 or floats, with one channel");
  require(depth_scale > 0 && std::isfinite(depth_scale), "depth_scale must be positive and finite");
  require(scale_of(frame) == depth_scale, "depth must be all uint16 or all floats");
  require(scan_io::is_valid(frame.intrinsics),
          "intrinsics must be finite, with positive fx and fy");
}

nb::tuple check_frames(const std::vector<const HeldFrame*>& frames,
                       const std::optional<std::string>& convention) {
  const Frame& first = frames.at(0)->frame;
  std::vector<std::optional<Pose>> poses;
  for (const HeldFrame* held : frames) {
    require_valid(held->frame, scale_of(first));
    poses.push_back(held->camera_to_world);
  }
  const auto sample = [&frames](std::span<const std::size_t> positions) {
    std::vector<std::optional<scan_io::DepthSample>> samples;
    for (const std::size_t position : positions) samples.emplace_back(frames[position]->frame);
    return samples;
  };
  const scan_io::CheckInput input{
      .poses = poses,
      .sample = sample,
      .convention = convention ? scan_io::parse_pose_convention(*convention) : PoseConvention(),
      .intrinsics = first.intrinsics,
      .depth_scale = scale_of(first),
      .convention_is_stated = convention.has_value(),
      .depth_scale_is_stated = first.depth_scale.has_value()};
  const scan_io::CheckResult result = [&] {
    const nb::gil_scoped_release unlocked;
    return scan_io::check_frames(input);
  }();
  if (!result.refusal.empty()) throw Error(result.refusal);

  std::vector<Pose> corrected;
  corrected.reserve(frames.size());
  for (const HeldFrame* held : frames) {
    corrected.push_back(
        scan_io::to_camera_to_world(held->posed().camera_to_world, result.convention));
  }
  return nb::make_tuple(corrected, result.depth_scale, scan_io::to_text(result.convention),
                        result.gap, result.corrections);
}

}  // namespace

void bind_check(nb::module_& module) {
  module.def("check_frames", check_frames, nb::arg(), nb::arg().none());
}

}  // namespace voxweld::python
