#pragma once

#include <zstd.h>

#include <cstddef>
#include <cstdint>
#include <istream>
#include <memory>
#include <ostream>
#include <span>
#include <vector>

// One Zstandard frame, followed by the CRC-32 of its compressed bytes.
namespace voxweld::io {

class ZstdWriter {
 public:
  explicit ZstdWriter(std::ostream& stream);

  void write(std::span<const std::byte> bytes) { compress(bytes, ZSTD_e_continue); }
  void finish();

 private:
  void compress(std::span<const std::byte> bytes, ZSTD_EndDirective directive);

  std::ostream& stream_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_;
  std::vector<char> buffer_;
  std::uint32_t checksum_ = 0;
};

/// Throws Error with what is wrong, as a phrase such as "it is cut short".
class ZstdReader {
 public:
  explicit ZstdReader(std::istream& stream);

  void read(std::span<std::byte> bytes);
  /// Checks that the content, the checksum and the stream all end here, and that they agree.
  void finish();

 private:
  // Returns how many bytes it filled, which is all of them unless the frame ends.
  std::size_t decompress(std::span<std::byte> bytes);
  // Returns false at the end of the stream.
  bool has_input();

  std::istream& stream_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_;
  std::vector<char> buffer_;
  ZSTD_inBuffer input_{};
  bool frame_ended_ = false;
  std::uint32_t checksum_ = 0;
};

}  // namespace voxweld::io
