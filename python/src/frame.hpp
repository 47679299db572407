#pragma once

#include <fmt/core.h>

#include <optional>
#include <string_view>
#include <vector>

#include "arrays.hpp"
#include "matrices.hpp"
#include "voxweld/frame.hpp"

namespace voxweld::python {

/// A Frame that keeps its arrays alive, and its pose if it has one.
class HeldFrame {
 public:
  HeldFrame(nb::handle depth, nb::handle color, const char* weight_name, nb::handle weight,
            std::optional<double> depth_scale, std::optional<double> max_depth,
            nb::handle intrinsics, nb::handle color_intrinsics, nb::handle depth_to_color,
            const char* pose_name, nb::handle pose, std::uintptr_t stream) {
    frame.depth = hold("depth", depth, false);
    if (!color.is_none()) frame.color = hold("color", color, true);
    if (!weight.is_none()) frame.weight = hold(weight_name, weight, false);
    if (std::string_view(weight_name) == "mask") check_mask_size();
    frame.depth_scale = depth_scale;
    frame.max_depth = max_depth;
    frame.cuda_stream = as_stream(stream);

    Matrix depth_camera("intrinsics", intrinsics);
    Matrix color_camera("color_intrinsics", color_intrinsics);
    Matrix offset("depth_to_color", depth_to_color);
    Matrix place(pose_name, pose);
    Matrix::download({&depth_camera, &color_camera, &offset, &place}, frame.cuda_stream);
    frame.intrinsics = depth_camera.intrinsics();
    if (color_camera.given()) frame.color_intrinsics = color_camera.intrinsics();
    if (offset.given()) frame.depth_to_color = offset.pose();
    if (place.given()) camera_to_world = place.pose();
  }

  [[nodiscard]] PosedFrame posed() const { return {frame, camera_to_world.value()}; }

  Frame frame;
  std::optional<Pose> camera_to_world;

 private:
  ImageView hold(const char* name, nb::handle image, bool is_color) {
    return image_view(name, arrays_.emplace_back(import_array(name, image)), is_color);
  }

  /// The engine would call it the weight.
  void check_mask_size() const {
    const ImageView& mask = frame.weight;
    if (mask.width == frame.depth.width && mask.height == frame.depth.height) return;
    throw std::invalid_argument(fmt::format("mask is {}x{}, but must have the depth's size, {}x{}",
                                            mask.width, mask.height, frame.depth.width,
                                            frame.depth.height));
  }

  std::vector<Input> arrays_;
};

}  // namespace voxweld::python
