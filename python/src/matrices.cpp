#include "matrices.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string_view>

#include "voxweld/error.hpp"

#ifdef VOXWELD_HAS_CUDA
#include "device/cuda/context.hpp"
#endif

namespace voxweld::python {
namespace {

template <class T>
double load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return static_cast<double>(value);
}

}  // namespace

Matrix::Matrix(const char* name, nb::handle value) : name_(name) {
  if (value.is_none()) return;
  array_ = import_array(name, value);
  const std::size_t axes = array_.ndim();
  if (axes < 1 || axes > 3 || (axes == 3 && array_.shape(0) != 1)) return;
  const std::size_t rows = axes == 1 ? 1 : array_.shape(axes - 2);
  const std::size_t columns = array_.shape(axes - 1);
  if (rows > kSide || columns > kSide) return;
  rows_ = static_cast<int>(rows);
  columns_ = static_cast<int>(columns);
  if (on_gpu()) return;
  for (int i = 0; i < rows_ * columns_; ++i) {
    values_[i] = number_at(static_cast<const char*>(array_.data()) + offset(i));
  }
}

bool Matrix::on_gpu() const { return rows_ * columns_ > 0 && memory_of(array_) == Memory::cuda; }

std::ptrdiff_t Matrix::offset(int index) const {
  const std::size_t last = array_.ndim() - 1;
  const std::int64_t row_start = index < columns_ ? 0 : index / columns_ * array_.stride(last - 1);
  return (row_start + index % columns_ * array_.stride(last)) *
         static_cast<std::ptrdiff_t>(array_.itemsize());
}

double Matrix::number_at(const char* bytes) const {
  const nb::dlpack::dtype type = array_.dtype();
  if (type == nb::dtype<float>()) return load<float>(bytes);
  if (type == nb::dtype<double>()) return load<double>(bytes);
  if (type == nb::dtype<std::int32_t>()) return load<std::int32_t>(bytes);
  if (type == nb::dtype<std::int64_t>()) return load<std::int64_t>(bytes);
  throw std::invalid_argument(
      fmt::format("{} is {}, but must be floats, int32 or int64", name_, type_text(type)));
}

void Matrix::download(std::initializer_list<Matrix*> matrices, [[maybe_unused]] void* stream) {
  const auto* first =
      std::find_if(matrices.begin(), matrices.end(), [](const Matrix* m) { return m->on_gpu(); });
  if (first == matrices.end()) return;
#ifdef VOXWELD_HAS_CUDA
  constexpr std::ptrdiff_t kSlotBytes = 512;
  const nb::gil_scoped_release unlocked;
  const DeviceScope scope((*first)->array_.device_id());
  // Copies to pageable memory would wait one by one.
  thread_local kit::PinnedArray<char> pinned;
  if (pinned.size() < matrices.size() * kSlotBytes) pinned.create(matrices.size() * kSlotBytes);

  std::vector<std::pair<Matrix*, std::array<const char*, 16>>> copies;
  copies.reserve(matrices.size());
  for (Matrix* matrix : matrices) {
    if (!matrix->on_gpu()) continue;
    char* slot = pinned.ptr() + copies.size() * kSlotBytes;
    auto& places = copies.emplace_back(matrix, std::array<const char*, 16>{}).second;
    const int count = matrix->rows_ * matrix->columns_;
    const auto item = static_cast<std::ptrdiff_t>(matrix->array_.itemsize());
    const auto copy = [&](char* to, std::ptrdiff_t from, std::ptrdiff_t bytes) {
      check_cuda(cudaMemcpyAsync(to, static_cast<const char*>(matrix->array_.data()) + from,
                                 static_cast<std::size_t>(bytes), cudaMemcpyDeviceToHost,
                                 static_cast<cudaStream_t>(stream)),
                 "reading a matrix from the GPU");
    };
    const auto [low, high] =
        std::minmax({std::ptrdiff_t{0}, matrix->offset(matrix->columns_ - 1),
                     matrix->offset(count - matrix->columns_), matrix->offset(count - 1)});
    const bool is_compact = high - low + item <= kSlotBytes;
    if (is_compact) copy(slot, low, high - low + item);
    for (int i = 0; i < count; ++i) {
      if (!is_compact) copy(slot + i * item, matrix->offset(i), item);
      places[i] = slot + (is_compact ? matrix->offset(i) - low : i * item);
    }
  }
  check_cuda(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)),
             "reading a matrix from the GPU");
  for (const auto& [matrix, places] : copies) {
    for (int i = 0; i < matrix->rows_ * matrix->columns_; ++i) {
      matrix->values_[i] = matrix->number_at(places[i]);
    }
  }
#else
  throw Error(fmt::format("{} is on a GPU, but this build has no CUDA", (*first)->name_));
#endif
}

void Matrix::refuse_shape(const char* forms) const {
  if (!given()) throw nb::type_error(fmt::format("{} is missing: give {}", name_, forms).c_str());
  throw std::invalid_argument(
      fmt::format("{} has shape {}, but must be {}", name_, shape_text(array_), forms));
}

Intrinsics Matrix::intrinsics() const {
  if (rows_ == 1 && columns_ == 4) return {values_[0], values_[1], values_[2], values_[3]};
  if (rows_ < 3 || rows_ != columns_) refuse_shape("a 3x3 or 4x4 matrix K, or (fx, fy, cx, cy)");
  // What inverting a matrix twice leaves in place of a zero.
  constexpr double kNoise = 1e-4;
  const double below = std::abs(at(2, 0)) + std::abs(at(2, 1));
  if (!(std::abs(at(0, 1)) + std::abs(at(1, 0)) + below + std::abs(at(2, 2) - 1) < kNoise)) {
    const auto row = [&](int r) {
      return fmt::format("[{:g}, {:g}, {:g}]", at(r, 0), at(r, 1), at(r, 2));
    };
    const bool transposed = std::abs(at(0, 2)) + std::abs(at(1, 2)) < kNoise && below > kNoise;
    throw std::invalid_argument(
        fmt::format("{} is [{}, {}, {}], but must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]{}",
                    name_, row(0), row(1), row(2), transposed ? ": the matrix is transposed" : ""));
  }
  return {at(0, 0), at(1, 1), at(0, 2), at(1, 2)};
}

Pose Matrix::pose() const {
  if (rows_ < 3 || columns_ != 4) refuse_shape("a 4x4 or 3x4 matrix");
  std::array<double, 16> rows = values_;
  if (rows_ == 3) rows.back() = 1;
  try {
    const Pose pose = Pose::from_matrix(rows);
    return std::string_view(name_).starts_with("world_to_camera") ? pose.inverse() : pose;
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(fmt::format("{}: {}", name_, error.what()));
  }
}

}  // namespace voxweld::python
