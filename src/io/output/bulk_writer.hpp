#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <ostream>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace voxweld::io {

static_assert(std::endian::native == std::endian::little, "the binary formats are little-endian");

/// Gathers small values into large writes. Call flush() at the end.
class BulkWriter {
 public:
  explicit BulkWriter(std::ostream& stream) : stream_(stream), buffer_(kBufferBytes) {}

  /// Appends the bytes of each value, without padding between them.
  template <class... T>
  void put(const T&... values) {
    static_assert((std::is_trivially_copyable_v<T> && ...));
    if (used_ + (sizeof(T) + ...) > kBufferBytes) flush();
    char* next = buffer_.data() + used_;
    ((std::memcpy(next, &values, sizeof(T)), next += sizeof(T)), ...);
    used_ += (sizeof(T) + ...);
  }

  template <class T>
  void put_all(std::span<T> values) {
    put_text({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }

  void put_text(std::string_view text) {
    if (used_ + text.size() > kBufferBytes) flush();
    if (text.size() > kBufferBytes) {
      stream_ << text;
    } else {
      used_ += text.copy(buffer_.data() + used_, text.size());
    }
  }

  void flush() {
    stream_ << std::string_view(buffer_.data(), used_);
    used_ = 0;
  }

 private:
  static constexpr std::size_t kBufferBytes = 1 << 20;

  std::ostream& stream_;
  std::vector<char> buffer_;
  std::size_t used_ = 0;
};

}  // namespace voxweld::io
