#include "gpu.hpp"

#include <unistd.h>

#include <cstring>
#include <fstream>

#ifdef VOXWELD_HAS_CUDA
#include "voxweld/kit/arrays.hpp"
#endif

namespace voxweld::bench {

Frame FrameStore::keep(Frame frame) {
  for (ImageView* image : {&frame.depth, &frame.color, &frame.weight}) {
    if (!image->empty()) move_in(*image);
  }
  return frame;
}

void FrameStore::move_in(ImageView& image) {
  const auto bytes = static_cast<std::size_t>(image.row_stride * image.height);
  const auto* pixels = static_cast<const unsigned char*>(image.data);
  if (place_ == Place::pageable) {
    const auto copy = std::make_shared<std::vector<unsigned char>>(pixels, pixels + bytes);
    images_.emplace_back(copy, copy->data());
  }
#ifdef VOXWELD_HAS_CUDA
  if (place_ == Place::pinned) {
    const auto copy = std::make_shared<kit::PinnedArray<unsigned char>>(bytes);
    images_.emplace_back(copy, std::memcpy(copy->ptr(), pixels, bytes));
  }
  if (place_ == Place::gpu) {
    const auto copy = std::make_shared<kit::DeviceArray<unsigned char>>();
    copy->upload(pixels, bytes);
    images_.emplace_back(copy, copy->ptr());
    image.memory = Memory::cuda;
  }
#endif
  image.data = images_.back().get();
}

void synchronize([[maybe_unused]] const VolumeOptions& options) {
#ifdef VOXWELD_HAS_CUDA
  if (on_gpu(options)) kit::check(cudaDeviceSynchronize(), "waiting for the GPU");
#endif
}

double used_mib([[maybe_unused]] const VolumeOptions& options) {
  constexpr double kMib = 1 << 20;
#ifdef VOXWELD_HAS_CUDA
  if (on_gpu(options)) {
    std::size_t available = 0;
    std::size_t total = 0;
    kit::check(cudaMemGetInfo(&available, &total), "reading the GPU's memory");
    return static_cast<double>(total - available) / kMib;
  }
#endif
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / kMib;
}

}  // namespace voxweld::bench
