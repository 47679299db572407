#include "io/output/map_format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <stdexcept>

#include "io/output/zstd_stream.hpp"
#include "voxweld/error.hpp"

namespace voxweld::io {
namespace {

constexpr std::array<char, 8> kMagic{'V', 'O', 'X', 'W', 'E', 'L', 'D', '\x1a'};
constexpr std::uint32_t kVersion = 2;
constexpr std::uint64_t kMaxBlocks = 1 << 28;
constexpr std::uint64_t kMaxViewpoints = 1 << 24;
constexpr std::size_t kMaxSections = 1024;
constexpr std::uint64_t kMaxRemovable = 1 << 28;
// A stated count is not trusted with more memory than this; the rest is taken as data arrives.
constexpr std::uint64_t kBlocksReserved = 1 << 14;

// The same in every version. The complement tells a damaged version from a newer one.
struct Signature {
  std::array<char, 8> magic = kMagic;
  std::uint32_t version = kVersion;
  std::uint32_t version_complement = ~kVersion;
};

// A reader passes over a section that it does not know, unless its tag begins with a capital.
using Tag = std::array<char, 4>;
constexpr Tag kGrid{'G', 'R', 'I', 'D'};
constexpr Tag kWorld{'W', 'R', 'L', 'D'};
constexpr Tag kViewpoints{'v', 'i', 'e', 'w'};
constexpr Tag kRemovable{'f', 'r', 'a', 'm'};
constexpr Tag kBlocks{'B', 'L', 'K', 'S'};
constexpr Tag kVoxels{'V', 'O', 'X', 'L'};
constexpr Tag kColors{'c', 'o', 'l', 'r'};
constexpr Tag kOrigin{'O', 'R', 'G', 'N'};
constexpr Tag kCellSize{'F', 'R', 'E', 'E'};
constexpr Tag kCellBlocks{'F', 'B', 'L', 'K'};
constexpr Tag kCells{'C', 'E', 'L', 'L'};
constexpr Tag kEnd{'E', 'N', 'D', ' '};

struct Version1Header {
  double voxel_size;
  double truncation;
  std::uint64_t flags;
  std::uint64_t viewpoints;
  std::uint64_t blocks;
};

using Block = std::array<std::int32_t, 3>;
constexpr std::size_t kPoseNumbers = 12;
constexpr std::size_t kPoseBytes = kPoseNumbers * sizeof(double);
constexpr int kRecordBytes = 8;

// Files store these as they lie in memory. Changing one needs a new tag, and a conversion.
static_assert(std::endian::native == std::endian::little);
static_assert(sizeof(Signature) == 16 && sizeof(Version1Header) == 40);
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

/// Returns the version.
std::uint32_t read_signature(std::istream& stream) {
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
  return signature.version;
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

Block read_block(ZstdReader& in) {
  const auto block = get<Block>(in);
  for (const std::int32_t coordinate : block) {
    require(coordinate >= -kBlockLimit && coordinate < kBlockLimit, "a block is out of range");
  }
  return block;
}

Voxels read_version_1(ZstdReader& in) {
  const auto header = get<Version1Header>(in);
  require(header.flags <= 1, "it has unknown flags");
  require(header.blocks <= kMaxBlocks && header.viewpoints <= kMaxViewpoints,
          "it states more blocks or viewpoints than a map can have");
  const bool has_color = header.flags == 1;
  Voxels map;
  map.voxel_size = header.voxel_size;
  map.truncation = header.truncation;
  map.world = kUnknownWorld;
  for (std::uint64_t i = 0; i < header.viewpoints; ++i)
    map.viewpoints.push_back(read_viewpoint(in));

  map.voxels.reserve(std::min(header.blocks, kBlocksReserved) * kBlockVoxels);
  if (has_color) map.colors.reserve(map.voxels.capacity());
  for (std::uint64_t i = 0; i < header.blocks; ++i) {
    map.blocks.push_back(read_block(in));
    append_planes(in, map.voxels);
    if (has_color) append_planes(in, map.colors);
  }
  in.finish();
  return map;
}

void pass_over(ZstdReader& in, std::uint64_t bytes) {
  for (std::array<std::byte, 4096> piece{}; bytes > 0;) {
    const std::size_t size = std::min<std::uint64_t>(bytes, piece.size());
    in.read(std::span(piece).first(size));
    bytes -= size;
  }
}

/// Returns whether it knows the tag.
bool read_section(ZstdReader& in, const Tag& tag, std::uint64_t bytes, Voxels& map) {
  const auto items = [&](std::size_t item_bytes, std::uint64_t least, std::uint64_t most,
                         auto read) {
    const std::uint64_t count = bytes / item_bytes;
    require(bytes % item_bytes == 0 && count >= least && count <= most,
            "a section has the wrong length");
    for (std::uint64_t i = 0; i < count; ++i) read();
  };
  const auto planes = [&](auto& records, std::size_t blocks) {
    // Trusted further as data arrives, and never past the end: doubling could waste half.
    items(sizeof(Planes), blocks, blocks, [&] {
      if (records.size() == records.capacity()) {
        const std::size_t trusted =
            std::max<std::size_t>(8 * records.size() / kBlockVoxels, kBlocksReserved);
        records.reserve(std::min(blocks, trusted) * kBlockVoxels);
      }
      append_planes(in, records);
    });
  };
  OccupancyGrid& space = map.free_space;
  if (tag == kGrid) {
    items(2 * sizeof(double), 1, 1, [&] {
      map.voxel_size = get<double>(in);
      map.truncation = get<double>(in);
    });
  } else if (tag == kWorld) {
    items(sizeof(map.world), 1, 1, [&] { map.world = get<std::uint64_t>(in); });
  } else if (tag == kViewpoints) {
    items(kPoseBytes, 0, kMaxViewpoints, [&] { map.viewpoints.push_back(read_viewpoint(in)); });
  } else if (tag == kRemovable) {
    items(sizeof(std::uint64_t), 0, kMaxRemovable,
          [&] { map.removable.push_back(get<std::uint64_t>(in)); });
  } else if (tag == kBlocks) {
    items(sizeof(Block), 0, kMaxBlocks, [&] { map.blocks.push_back(read_block(in)); });
  } else if (tag == kVoxels) {
    planes(map.voxels, map.blocks.size());
  } else if (tag == kColors) {
    planes(map.colors, map.blocks.size());
  } else if (tag == kOrigin) {
    items(sizeof(map.origin), 1, 1, [&] { map.origin = get<std::array<double, 3>>(in); });
  } else if (tag == kCellSize) {
    items(sizeof(double), 1, 1, [&] { space.cell_size = get<double>(in); });
  } else if (tag == kCellBlocks) {
    items(sizeof(Block), 0, kMaxBlocks, [&] { space.blocks.push_back(read_block(in)); });
  } else if (tag == kCells) {
    planes(space.cells, space.blocks.size());
  } else {
    pass_over(in, bytes);
    return false;
  }
  return true;
}

bool are_whole(const Voxels& map) {
  const OccupancyGrid& space = map.free_space;
  return map.voxels.size() == map.blocks.size() * kBlockVoxels &&
         (map.colors.empty() || map.colors.size() == map.voxels.size()) &&
         space.cells.size() == space.blocks.size() * kBlockVoxels &&
         (space.cell_size != 0 || space.cells.empty());
}

Voxels read_version_2(ZstdReader& in) {
  Voxels map;
  std::set<Tag> seen;
  std::string needed;
  for (auto tag = get<Tag>(in); tag != kEnd; tag = get<Tag>(in)) {
    require(seen.insert(tag).second, "a section appears twice");
    require(seen.size() <= kMaxSections, "it has too many sections");
    const bool is_known = read_section(in, tag, get<std::uint64_t>(in), map);
    if (!is_known && tag[0] >= 'A' && tag[0] <= 'Z') needed.assign(tag.begin(), tag.end());
  }
  require(get<std::uint64_t>(in) == 0, "a section has the wrong length");
  // The checksum tells a new tag from a damaged one.
  in.finish();
  if (!needed.empty()) {
    throw Error(fmt::format(
        "it needs the section '{}', which is newer than this voxweld; upgrade voxweld", needed));
  }
  require(seen.contains(kWorld) && are_whole(map), "a section is missing");
  return map;
}

}  // namespace

void write_map(std::ostream& stream, const Voxels& map) {
  const OccupancyGrid& space = map.free_space;
  if (!are_whole(map)) {
    throw std::invalid_argument(fmt::format(
        "{} voxels and {} colours do not fill {} blocks, or {} cells not {}", map.voxels.size(),
        map.colors.size(), map.blocks.size(), space.cells.size(), space.blocks.size()));
  }
  const Signature signature;
  stream.write(reinterpret_cast<const char*>(&signature), sizeof(signature));

  ZstdWriter out(stream);
  const auto section = [&out](const Tag& tag, std::uint64_t bytes) {
    put(out, tag);
    put(out, bytes);
  };
  const auto array = [&](const Tag& tag, const auto& values) {
    section(tag, std::span(values).size_bytes());
    out.write(std::as_bytes(std::span(values)));
  };
  const auto planes = [&](const Tag& tag, const auto& records) {
    section(tag, records.size() * kRecordBytes);
    for (std::size_t i = 0; i < records.size(); i += kBlockVoxels) put_planes(out, &records[i]);
  };
  array(kGrid, std::array{map.voxel_size, map.truncation});
  array(kWorld, std::array{map.world});
  section(kViewpoints, map.viewpoints.size() * kPoseBytes);
  for (const Pose& viewpoint : map.viewpoints) {
    const std::array<double, 16> matrix = viewpoint.matrix();
    out.write(std::as_bytes(std::span(matrix).first<kPoseNumbers>()));
  }
  array(kRemovable, map.removable);
  array(kBlocks, map.blocks);
  planes(kVoxels, map.voxels);
  if (!map.colors.empty()) planes(kColors, map.colors);
  if (map.origin != std::array<double, 3>{}) array(kOrigin, map.origin);
  if (space.cell_size != 0) {
    array(kCellSize, std::array{space.cell_size});
    array(kCellBlocks, space.blocks);
    planes(kCells, space.cells);
  }
  section(kEnd, 0);
  out.finish();
}

Voxels read_map(std::istream& stream, std::string_view source) {
  try {
    const std::uint32_t version = read_signature(stream);
    ZstdReader in(stream);
    Voxels map = version == 1 ? read_version_1(in) : read_version_2(in);
    const auto is_length = [](double value) { return std::isfinite(value) && value > 0; };
    require(is_length(map.voxel_size) && is_length(map.truncation),
            "its voxel size or truncation is not a length");
    require(map.free_space.cell_size == 0 || is_length(map.free_space.cell_size),
            "its cell size is not a length");
    require(std::ranges::all_of(map.origin, [](double x) { return std::isfinite(x); }),
            "its origin is not finite");
    return map;
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read the map {}: {}", source, error.what()));
  }
}

}  // namespace voxweld::io
