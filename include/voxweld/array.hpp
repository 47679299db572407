#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

namespace voxweld {

/// Where data lies: in the host's memory, or on the volume's GPU.
enum class Memory { host, cuda };

/// A result's elements, on the host or on a GPU. Copies share them.
template <class T>
class Array {
 public:
  Array() = default;

  Array(std::vector<T> elements) : size_(elements.size()) {
    const auto owner = std::make_shared<std::vector<T>>(std::move(elements));
    data_ = std::shared_ptr<T>(owner, owner->data());
  }

  Array(std::shared_ptr<T> data, std::size_t size, Memory memory)
      : data_(std::move(data)), size_(size), memory_(memory) {}

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Memory memory() const { return memory_; }

  /// The elements, for reading or writing. Throws if they are on a GPU.
  [[nodiscard]] std::span<T> host() const {
    if (memory_ != Memory::host) {
      throw std::invalid_argument("this array is on a GPU; ask for the result in Memory::host");
    }
    return {data(), size_};
  }

 private:
  std::shared_ptr<T> data_;
  std::size_t size_ = 0;
  Memory memory_ = Memory::host;
};

}  // namespace voxweld
