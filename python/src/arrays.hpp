// DLPack arrays to the engine's views, and the engine's results to DLPack arrays.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "voxweld/array.hpp"
#include "voxweld/frame.hpp"
#include "voxweld/mesh.hpp"

namespace voxweld::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro>;

/// Takes an array or a DLPack capsule, without a copy. Errors call it `name`.
Input import_array(const char* name, nb::handle value);

Memory memory_of(const Input& array);

/// `gpu` is an ordinal, or -1 for the host.
inline Memory memory_on(int gpu) { return gpu < 0 ? Memory::host : Memory::cuda; }

/// As Python prints them, for errors.
std::string shape_text(const Input& array);
std::string type_text(nb::dlpack::dtype type);

/// Finds the rows, columns and channels among the array's axes.
ImageView image_view(const char* name, const Input& array, bool is_color);

inline void* as_stream(std::uintptr_t handle) {
  return reinterpret_cast<void*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

/// An array that shares `elements`. `gpu` is the ordinal of their GPU, or -1 for the host.
template <class Scalar, class T>
nb::object export_array(const Array<T>& elements, std::initializer_list<std::size_t> shape,
                        int gpu = -1) {
  const nb::capsule owner(new Array<T>(elements),
                          [](void* kept) noexcept { delete static_cast<Array<T>*>(kept); });
  return nb::ndarray<nb::array_api>(elements.data(), shape, owner, {}, nb::dtype<Scalar>(),
                                    gpu < 0 ? nb::device::cpu::value : nb::device::cuda::value,
                                    gpu < 0 ? 0 : gpu)
      .cast();
}

/// Its vertices, triangles, normals, and colours or None.
inline nb::tuple export_mesh(const Mesh& mesh, int gpu = -1) {
  return nb::make_tuple(
      export_array<float>(mesh.vertices, {mesh.vertices.size(), 3}, gpu),
      export_array<std::int32_t>(mesh.triangles, {mesh.triangles.size(), 3}, gpu),
      export_array<float>(mesh.normals, {mesh.normals.size(), 3}, gpu),
      mesh.colors.empty() ? nb::none()
                          : export_array<std::uint8_t>(mesh.colors, {mesh.colors.size(), 3}, gpu));
}

/// A contiguous host array, which the package has already given its type and shape.
using Dense = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

template <class T>
std::vector<T> to_vector(const Dense& array) {
  const auto* first = static_cast<const T*>(array.data());
  const std::size_t count = array.nbytes() / sizeof(T);
  return {first, first + count};
}

}  // namespace voxweld::python
