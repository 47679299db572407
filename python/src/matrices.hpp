// Intrinsics and poses from arrays. It is native because a GPU frame takes only microseconds.
#pragma once

#include <array>
#include <initializer_list>

#include "arrays.hpp"
#include "voxweld/geometry.hpp"

namespace voxweld::python {

/// An argument of at most 4x4 numbers, or None. Errors call it by its name.
class Matrix {
 public:
  /// Reads a host array at once. One on a GPU needs download().
  Matrix(const char* name, nb::handle value);

  /// Reads those that lie on a GPU, behind the work in `stream`, with one wait for all.
  static void download(std::initializer_list<Matrix*> matrices, void* stream);

  [[nodiscard]] bool given() const { return array_.is_valid(); }
  [[nodiscard]] Intrinsics intrinsics() const;
  /// Inverted if its name says that it is world_to_camera.
  [[nodiscard]] Pose pose() const;

 private:
  static constexpr int kSide = 4;

  [[nodiscard]] bool on_gpu() const;
  /// In bytes from the first element.
  [[nodiscard]] std::ptrdiff_t offset(int index) const;
  [[nodiscard]] double number_at(const char* bytes) const;
  [[nodiscard]] double at(int row, int column) const { return values_[row * columns_ + column]; }
  [[noreturn]] void refuse_shape(const char* forms) const;

  const char* name_;
  Input array_;
  /// Both 0 for an array that is too large to be a matrix.
  int rows_ = 0;
  int columns_ = 0;
  std::array<double, 16> values_{};
};

}  // namespace voxweld::python
