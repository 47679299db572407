#include "arrays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <string_view>
#include <utility>

namespace voxweld::python {
namespace {

// The engine then judges whether the type suits the image.
PixelType pixel_type(const char* name, nb::dlpack::dtype type) {
  if (type == nb::dtype<std::uint8_t>()) return PixelType::uint8;
  if (type == nb::dtype<std::uint16_t>()) return PixelType::uint16;
  if (type == nb::dtype<float>()) return PixelType::float32;
  if (type == nb::dtype<double>()) return PixelType::float64;
  if (type == nb::dtype<bool>()) return PixelType::boolean;
  const std::string_view image = name;
  const char* integers = image == "depth" ? "uint16" : image == "color" ? "uint8" : "uint8, bool";
  throw std::invalid_argument(
      fmt::format("{} is {}, but must be {} or floats", name, type_text(type), integers));
}

struct Axis {
  std::size_t size = 1;
  std::ptrdiff_t stride_bytes = 0;

  [[nodiscard]] int length() const {
    return static_cast<int>(std::min<std::size_t>(size, std::numeric_limits<int>::max()));
  }
};

Axis axis_of(const Input& array, std::size_t axis) {
  const auto item_bytes = static_cast<std::ptrdiff_t>(array.itemsize());
  // Libraries put any number in the stride of a lone element.
  return {array.shape(axis), array.shape(axis) > 1 ? array.stride(axis) * item_bytes : item_bytes};
}

}  // namespace

std::string shape_text(const Input& array) {
  std::string text;
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    text += fmt::format("{}{}", axis > 0 ? ", " : "", array.shape(axis));
  }
  return fmt::format("({}{})", text, array.ndim() == 1 ? "," : "");
}

std::string type_text(nb::dlpack::dtype type) {
  using Code = nb::dlpack::dtype_code;
  switch (static_cast<Code>(type.code)) {
    case Code::Int:
      return fmt::format("int{}", type.bits);
    case Code::UInt:
      return fmt::format("uint{}", type.bits);
    case Code::Float:
      return fmt::format("float{}", type.bits);
    case Code::Complex:
      return fmt::format("complex{}", type.bits);
    case Code::Bool:
      return "bool";
    default:
      return fmt::format("an unusual type of {} bits", type.bits);
  }
}

Input import_array(const char* name, nb::handle value) {
  Input array;
  if (!nb::try_cast(value, array, false) || !array.is_valid()) {
    throw nb::type_error(fmt::format("{} must be an array of numbers", name).c_str());
  }
  const int device = array.device_type();
  if (device != nb::device::cpu::value && device != nb::device::cuda_host::value &&
      memory_of(array) != Memory::cuda) {
    throw std::invalid_argument(fmt::format(
        "{} is on a device of DLPack type {}, but must be on the CPU or a CUDA GPU", name, device));
  }
  return array;
}

Memory memory_of(const Input& array) {
  const int device = array.device_type();
  return device == nb::device::cuda::value || device == nb::device::cuda_managed::value
             ? Memory::cuda
             : Memory::host;
}

ImageView image_view(const char* name, const Input& array, bool is_color) {
  const auto refuse = [&] {
    return std::invalid_argument(
        fmt::format("{} has shape {}, but must be {}", name, shape_text(array),
                    is_color ? "(H, W, C) or (C, H, W) with 1, 3 or 4 channels, or (H, W)"
                             : "(H, W), (H, W, 1) or (1, H, W); a batch needs a pose per image"));
  };
  const auto holds_channels = [&](const Axis& axis) {
    return axis.size == 1 || (is_color && (axis.size == 3 || axis.size == 4));
  };
  std::size_t first = 0;
  while (array.ndim() - first > 3 && array.shape(first) == 1) ++first;
  const std::size_t axes = array.ndim() - first;
  if (axes < 2 || axes > 3 || array.size() == 0) throw refuse();

  Axis rows = axis_of(array, first);
  Axis columns = axis_of(array, first + 1);
  Axis channels{1, static_cast<std::ptrdiff_t>(array.itemsize())};
  if (axes == 3) {
    const Axis last = axis_of(array, first + 2);
    if (holds_channels(last)) {
      channels = last;
    } else if (holds_channels(rows)) {
      channels = std::exchange(rows, std::exchange(columns, last));
    } else {
      throw refuse();
    }
  }

  ImageView view;
  view.data = array.data();
  view.type = pixel_type(name, array.dtype());
  view.width = columns.length();
  view.height = rows.length();
  view.channels = channels.length();
  view.row_stride = rows.stride_bytes;
  view.pixel_stride = columns.stride_bytes;
  view.channel_stride = channels.stride_bytes;
  view.memory = memory_of(array);
  return view;
}

}  // namespace voxweld::python
