#include "io/output/map_format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "io/output/zstd_stream.hpp"
#include "voxweld/error.hpp"

namespace voxweld::io {
namespace {

constexpr std::array<char, 8> kMagic{'V', 'O', 'X', 'W', 'E', 'L', 'D', '\x1a'};
constexpr std::uint32_t kVersion = 1;
constexpr std::uint64_t kHasColor = 1;
constexpr std::uint64_t kMaxBlocks = 1 << 28;
constexpr std::uint64_t kMaxViewpoints = 1 << 24;
// A stated count is not trusted with more memory than this; the rest is taken as data arrives.
constexpr std::uint64_t kBlocksReserved = 1 << 14;

// The same in every version. The complement tells a damaged version from a newer one.
struct Signature {
  std::array<char, 8> magic = kMagic;
  std::uint32_t version = kVersion;
  std::uint32_t version_complement = ~kVersion;
};

struct Header {
  double voxel_size;
  double truncation;
  std::uint64_t flags;
  std::uint64_t viewpoints;
  std::uint64_t blocks;
};

constexpr std::size_t kPoseNumbers = 12;
constexpr int kRecordBytes = 8;

// Version 1 stores these as they lie in memory. Changing one needs a new version, and a conversion.
static_assert(std::endian::native == std::endian::little);
static_assert(sizeof(Signature) == 16 && sizeof(Header) == 40);
static_assert(sizeof(Voxel) == kRecordBytes && sizeof(VoxelColor) == kRecordBytes);
static_assert(kBlockSide == 8 && kFullWeight == 64 && kDistanceSteps == 511);

template <class T>
void put(ZstdWriter& out, const T& value) {
  out.write(std::as_bytes(std::span(&value, 1)));
}

template <class T>
T get(ZstdReader& in) {
  T value;
  in.read(std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

// A block's first bytes, then its second bytes, and so on. Like bytes together compress better.
using Planes = std::array<std::uint8_t, std::size_t{kRecordBytes} * kBlockVoxels>;

template <class Record>
void put_planes(ZstdWriter& out, const Record* records) {
  Planes planes;
  for (int i = 0; i < kBlockVoxels; ++i) {
    const auto bits = std::bit_cast<std::uint64_t>(records[i]);
    for (int byte = 0; byte < kRecordBytes; ++byte) {
      planes[byte * kBlockVoxels + i] = static_cast<std::uint8_t>(bits >> (8 * byte));
    }
  }
  put(out, planes);
}

template <class Record>
void append_planes(ZstdReader& in, std::vector<Record>& records) {
  const auto planes = get<Planes>(in);
  records.resize(records.size() + kBlockVoxels);
  Record* const block = &records[records.size() - kBlockVoxels];
  for (int i = 0; i < kBlockVoxels; ++i) {
    std::uint64_t bits = 0;
    for (int byte = 0; byte < kRecordBytes; ++byte) {
      bits |= std::uint64_t{planes[byte * kBlockVoxels + i]} << (8 * byte);
    }
    block[i] = std::bit_cast<Record>(bits);
  }
}

void require(bool sound, const char* fault) {
  if (!sound) throw Error(fmt::format("it is damaged ({})", fault));
}

void read_signature(std::istream& stream) {
  Signature signature;
  stream.read(reinterpret_cast<char*>(&signature), sizeof(signature));
  if (stream.gcount() == 0) throw Error("it is empty");
  if (signature.magic != kMagic) throw Error("it is not a voxweld map");
  if (!stream) throw Error("it is cut short");
  require(signature.version == ~signature.version_complement && signature.version > 0,
          "its version is garbled");
  if (signature.version > kVersion) {
    throw Error(fmt::format(
        "it has format version {}, which is newer than this voxweld's {}; upgrade voxweld",
        signature.version, kVersion));
  }
}

Header read_header(ZstdReader& in) {
  const auto header = get<Header>(in);
  const auto is_length = [](double value) { return std::isfinite(value) && value > 0; };
  require(is_length(header.voxel_size) && is_length(header.truncation),
          "its voxel size or truncation is not a length");
  require((header.flags & ~kHasColor) == 0, "it has unknown flags");
  require(header.blocks <= kMaxBlocks && header.viewpoints <= kMaxViewpoints,
          "it states more blocks or viewpoints than a map can have");
  return header;
}

Pose read_viewpoint(ZstdReader& in) {
  std::array<double, 16> matrix = Pose().matrix();
  in.read(std::as_writable_bytes(std::span(matrix).first<kPoseNumbers>()));
  try {
    return Pose::from_matrix(matrix);
  } catch (const std::invalid_argument&) {
    throw Error("it is damaged (a viewpoint is not a rigid motion)");
  }
}

Voxels read_content(ZstdReader& in) {
  const Header header = read_header(in);
  const bool has_color = header.flags == kHasColor;
  Voxels map;
  map.voxel_size = header.voxel_size;
  map.truncation = header.truncation;
  for (std::uint64_t i = 0; i < header.viewpoints; ++i)
    map.viewpoints.push_back(read_viewpoint(in));

  map.voxels.reserve(std::min(header.blocks, kBlocksReserved) * kBlockVoxels);
  if (has_color) map.colors.reserve(map.voxels.capacity());
  for (std::uint64_t i = 0; i < header.blocks; ++i) {
    map.blocks.push_back(get<std::array<std::int32_t, 3>>(in));
    for (const std::int32_t coordinate : map.blocks.back()) {
      require(coordinate >= -kBlockLimit && coordinate < kBlockLimit, "a block is out of range");
    }
    append_planes(in, map.voxels);
    if (has_color) append_planes(in, map.colors);
  }
  return map;
}

}  // namespace

void write_map(std::ostream& stream, const Voxels& map) {
  if (map.voxels.size() != map.blocks.size() * kBlockVoxels ||
      (!map.colors.empty() && map.colors.size() != map.voxels.size())) {
    throw std::invalid_argument(fmt::format("{} voxels and {} colours do not fill {} blocks",
                                            map.voxels.size(), map.colors.size(),
                                            map.blocks.size()));
  }
  const Signature signature;
  stream.write(reinterpret_cast<const char*>(&signature), sizeof(signature));

  ZstdWriter out(stream);
  put(out, Header{map.voxel_size, map.truncation, map.colors.empty() ? 0 : kHasColor,
                  map.viewpoints.size(), map.blocks.size()});
  for (const Pose& viewpoint : map.viewpoints) {
    const std::array<double, 16> matrix = viewpoint.matrix();
    out.write(std::as_bytes(std::span(matrix).first<kPoseNumbers>()));
  }
  for (std::size_t i = 0; i < map.blocks.size(); ++i) {
    put(out, map.blocks[i]);
    put_planes(out, &map.voxels[i * kBlockVoxels]);
    if (!map.colors.empty()) put_planes(out, &map.colors[i * kBlockVoxels]);
  }
  out.finish();
}

Voxels read_map(std::istream& stream, std::string_view source) {
  try {
    read_signature(stream);
    ZstdReader in(stream);
    Voxels map = read_content(in);
    in.finish();
    return map;
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read the map {}: {}", source, error.what()));
  }
}

}  // namespace voxweld::io
