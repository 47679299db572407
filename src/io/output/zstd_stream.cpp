#include "io/output/zstd_stream.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <new>

#include "voxweld/error.hpp"

namespace voxweld::io {
namespace {

// Higher levels gain little on noisy voxels, and take much longer.
constexpr int kLevel = 1;
constexpr int kChecksumBytes = 4;

std::uint32_t add_to_checksum(std::uint32_t checksum, const char* bytes, std::size_t count) {
  return crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes), count);
}

std::size_t checked(std::size_t result, const char* failure) {
  if (ZSTD_isError(result) != 0) {
    throw Error(fmt::format("{} ({})", failure, ZSTD_getErrorName(result)));
  }
  return result;
}

}  // namespace

ZstdWriter::ZstdWriter(std::ostream& stream)
    : stream_(stream), context_(ZSTD_createCCtx(), ZSTD_freeCCtx), buffer_(ZSTD_CStreamOutSize()) {
  if (!context_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, kLevel);
}

void ZstdWriter::compress(std::span<const std::byte> bytes, ZSTD_EndDirective directive) {
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  std::size_t unflushed = 0;
  do {
    ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
    unflushed = checked(ZSTD_compressStream2(context_.get(), &output, &input, directive),
                        "compression failed");
    checksum_ = add_to_checksum(checksum_, buffer_.data(), output.pos);
    stream_.write(buffer_.data(), static_cast<std::streamsize>(output.pos));
  } while (input.pos < input.size || (directive == ZSTD_e_end && unflushed > 0));
}

void ZstdWriter::finish() {
  compress({}, ZSTD_e_end);
  stream_.write(reinterpret_cast<const char*>(&checksum_), kChecksumBytes);
}

ZstdReader::ZstdReader(std::istream& stream)
    : stream_(stream), context_(ZSTD_createDCtx(), ZSTD_freeDCtx), buffer_(ZSTD_DStreamInSize()) {
  if (!context_) throw std::bad_alloc();
}

bool ZstdReader::has_input() {
  if (input_.pos == input_.size) {
    stream_.read(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    if (stream_.bad()) throw Error("reading it failed");
    input_ = {buffer_.data(), static_cast<std::size_t>(stream_.gcount()), 0};
  }
  return input_.pos < input_.size;
}

std::size_t ZstdReader::decompress(std::span<std::byte> bytes) {
  ZSTD_outBuffer output{bytes.data(), bytes.size(), 0};
  while (output.pos < output.size && !frame_ended_) {
    // A whole file never runs out here, since the checksum follows the frame.
    if (!has_input()) throw Error("it is cut short");
    const std::size_t start = input_.pos;
    frame_ended_ =
        checked(ZSTD_decompressStream(context_.get(), &output, &input_), "it is damaged") == 0;
    checksum_ = add_to_checksum(checksum_, buffer_.data() + start, input_.pos - start);
  }
  return output.pos;
}

void ZstdReader::read(std::span<std::byte> bytes) {
  if (decompress(bytes) < bytes.size()) throw Error("it is damaged (it holds less than it states)");
}

void ZstdReader::finish() {
  std::byte extra{};
  if (decompress({&extra, 1}) > 0) throw Error("it is damaged (it holds more than it states)");
  std::uint32_t stated = 0;
  for (int i = 0; i < kChecksumBytes; ++i) {
    if (!has_input()) throw Error("it is cut short");
    stated |= std::uint32_t{static_cast<std::uint8_t>(buffer_[input_.pos++])} << (8 * i);
  }
  if (stated != checksum_) throw Error("it is damaged (its checksum is wrong)");
  if (has_input()) throw Error("it is damaged (other data follows it)");
}

}  // namespace voxweld::io
