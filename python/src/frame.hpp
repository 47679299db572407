#pragma once

#include <fmt/core.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "arrays.hpp"
#include "io/scan/camera.hpp"
#include "matrices.hpp"
#include "voxweld/frame.hpp"

namespace voxweld::python {

/// A Frame that keeps its arrays alive, and its pose if it has one.
class HeldFrame {
 public:
  /// `arguments` holds those that were given, by their names in the package's FrameArguments.
  HeldFrame(const nb::dict& arguments, const char* pose_name, nb::handle pose,
            std::uintptr_t stream) {
    // Looking a name up in the dict would make and hash a str, which a GPU frame has no time for.
    std::vector<std::pair<std::string_view, nb::handle>> given;
    given.reserve(arguments.size());
    for (const auto& [name, value] : arguments) {
      given.emplace_back(nb::borrow<nb::str>(name).c_str(), value);
    }
    const auto get = [&given](std::string_view wanted) {
      for (const auto& [name, value] : given) {
        if (name == wanted) return value;
      }
      return nb::handle(Py_None);
    };
    const auto image = [&](const char* name, bool is_color = false) {
      const nb::handle value = get(name);
      if (value.is_none()) return ImageView();
      return image_view(name, arrays_.emplace_back(import_array(name, value)), is_color);
    };
    const auto matrix = [&](const char* name) { return Matrix(name, get(name)); };

    frame.depth = image("depth");
    frame.color = image("color", true);
    frame.weight = image("weight");
    if (const ImageView mask = image("mask"); !mask.empty()) use_mask(mask);
    frame.depth_scale = nb::cast<std::optional<double>>(get("depth_scale"));
    frame.max_depth = nb::cast<std::optional<double>>(get("max_depth"));
    frame.cropped = get("cropped").ptr() == Py_True;
    frame.timestamp = nb::cast<std::optional<double>>(get("timestamp"));
    frame.cuda_stream = as_stream(stream);
    const auto lens = [&](const char* name) {
      return to_distortion(name, get(name), get("fisheye").ptr() == Py_True);
    };
    frame.distortion =
        lens("distortion").value_or(Distortion{.fisheye = get("fisheye").ptr() == Py_True});
    frame.color_distortion = lens("color_distortion");

    Matrix depth_camera = matrix("intrinsics");
    Matrix color_camera = matrix("color_intrinsics");
    Matrix offset = matrix("depth_to_color");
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
  static std::optional<Distortion> to_distortion(const char* name, nb::handle given, bool fisheye) {
    if (given.is_none()) return std::nullopt;
    try {
      return scan_io::distortion_from_terms(nb::cast<std::vector<double>>(given), fisheye);
    } catch (const Error& error) {
      throw std::invalid_argument(fmt::format("{}: {}", name, error.what()));
    }
  }

  void use_mask(const ImageView& mask) {
    if (!frame.weight.empty()) throw nb::type_error("give either weight or mask, but got both");
    frame.weight = mask;
    // The engine would call it the weight.
    if (mask.width == frame.depth.width && mask.height == frame.depth.height) return;
    throw std::invalid_argument(fmt::format("mask is {}x{}, but must have the depth's size, {}x{}",
                                            mask.width, mask.height, frame.depth.width,
                                            frame.depth.height));
  }

  std::vector<Input> arrays_;
};

}  // namespace voxweld::python
