#pragma once

#include "core/image.hpp"
#include "device/executor.hpp"

namespace voxweld {

/// An image's memory, kept from frame to frame. It grows when a larger image needs it.
template <class T>
class ScratchImage {
 public:
  template <Executor E>
  Image<T> get(E& executor, int width, int height) {
    const std::size_t count = static_cast<std::size_t>(width) * static_cast<std::size_t>(height);
    if (count > pixels_.size()) pixels_ = executor.template allocate<T>(count);
    return dense_image(pixels_.data(), width, height);
  }

 private:
  Array<T> pixels_;
};

}  // namespace voxweld
