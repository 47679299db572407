#include "arrays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <string>

#include "voxweld/error.hpp"

#ifdef VOXWELD_HAS_CUDA
#include "backend/cuda/context.hpp"
#endif

namespace voxweld::python {
namespace {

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
    case Code::Complex:
      return fmt::format("complex{}", type.bits);
    default:
      return fmt::format("an unusual type of {} bits", type.bits);
  }
}

// The engine then judges whether the type suits the image.
PixelType pixel_type(const char* name, nb::dlpack::dtype type) {
  if (type == nb::dtype<std::uint8_t>()) return PixelType::uint8;
  if (type == nb::dtype<std::uint16_t>()) return PixelType::uint16;
  if (type == nb::dtype<float>()) return PixelType::float32;
  if (type == nb::dtype<double>()) return PixelType::float64;
  if (type == nb::dtype<bool>()) return PixelType::boolean;
  throw std::invalid_argument(
      fmt::format("{} is {}, but must be a float type, or uint16 for depth, uint8 for color, and "
                  "uint8 or bool for weight",
                  name, type_text(type)));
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

#ifdef VOXWELD_HAS_CUDA
/// The bytes from an array's lowest address to its highest.
struct Span {
  std::ptrdiff_t before = 0;
  std::size_t bytes = 0;

  explicit Span(const Input& array) {
    if (array.size() == 0) return;
    bytes = array.itemsize();
    for (std::size_t i = 0; i < array.ndim(); ++i) {
      const Axis axis = axis_of(array, i);
      const std::ptrdiff_t reach = static_cast<std::ptrdiff_t>(axis.size - 1) * axis.stride_bytes;
      before += std::max<std::ptrdiff_t>(-reach, 0);
      bytes += static_cast<std::size_t>(std::abs(reach));
    }
  }
};

std::vector<std::vector<char>> copy_spans(const std::vector<Input>& arrays, cudaStream_t stream) {
  // Copies to pinned memory share one wait, which matters for a frame's two small matrices.
  constexpr std::size_t kPinnedBytes = 4096;
  const DeviceScope scope(arrays.front().device_id());
  thread_local kit::PinnedArray<char> pinned(kPinnedBytes);
  std::vector<std::vector<char>> copies;
  std::vector<std::pair<std::size_t, const char*>> staged;
  std::size_t used = 0;
  for (const Input& array : arrays) {
    const Span span(array);
    char* target = copies.emplace_back(span.bytes).data();
    if (span.bytes == 0) continue;
    if (used + span.bytes <= kPinnedBytes) {
      target = pinned.ptr() + used;
      staged.emplace_back(copies.size() - 1, target);
      used += span.bytes;
    }
    check_cuda(cudaMemcpyAsync(target, static_cast<const char*>(array.data()) - span.before,
                               span.bytes, cudaMemcpyDefault, stream),
               "copying an array from the GPU");
  }
  check_cuda(cudaStreamSynchronize(stream), "copying an array from the GPU");
  for (const auto& [index, source] : staged) {
    std::memcpy(copies[index].data(), source, copies[index].size());
  }
  return copies;
}
#endif

}  // namespace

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

#ifdef VOXWELD_HAS_CUDA
nb::list download(const nb::list& arrays, std::uintptr_t stream) {
  std::vector<Input> inputs;
  for (const nb::handle array : arrays) inputs.push_back(import_array("an argument", array));
  nb::list results;
  if (inputs.empty()) return results;
  std::vector<std::vector<char>> copies;
  {
    const nb::gil_scoped_release unlocked;
    copies = copy_spans(inputs, static_cast<cudaStream_t>(as_stream(stream)));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Input& input = inputs[i];
    auto* copy = new std::vector<char>(std::move(copies[i]));
    const nb::capsule owner(
        copy, [](void* kept) noexcept { delete static_cast<std::vector<char>*>(kept); });
    const std::vector<std::size_t> shape(input.shape_ptr(), input.shape_ptr() + input.ndim());
    results.append(nb::ndarray<nb::numpy>(copy->data() + Span(input).before, shape.size(),
                                          shape.data(), owner, input.stride_ptr(), input.dtype()));
  }
  return results;
}
#else
nb::list download(const nb::list&, std::uintptr_t) {
  throw Error("an array is on a GPU, but this build of voxweld has no CUDA; move it to the CPU");
}
#endif

}  // namespace voxweld::python
