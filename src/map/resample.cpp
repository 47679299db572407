#include "map/resample.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <stdexcept>
#include <unordered_map>

#include "core/camera.hpp"
#include "map/grid.hpp"

namespace voxweld {
namespace {

constexpr Vec3d kHalf{0.5, 0.5, 0.5};

Vec3i floor_of(const Vec3d& v) {
  return Vec3d{std::floor(v.x), std::floor(v.y), std::floor(v.z)}.as<int>();
}

/// Reads the voxels by their coordinates, quickly for neighbours.
class Reader {
 public:
  using Numbers = std::unordered_map<BlockKey, std::size_t>;

  Reader(const Voxels& voxels, const Numbers& numbers) : voxels_(voxels), numbers_(numbers) {}

  /// Trilinear, among the observed voxels. A point in an unobserved one stays unobserved, so that
  /// the band neither grows nor shrinks.
  std::pair<Voxel, VoxelColor> at(const Vec3d& point) {
    if (!find(floor_of(point))) return {};
    const Vec3i low = floor_of(point - kHalf);
    const Vec3d share = point - kHalf - low.as<double>();
    double total = 0, distance = 0, weight = 0, colored = 0, color_weight = 0;
    Vec3d color{};
    for (int corner = 0; corner < 8; ++corner) {
      const Vec3i offset = corner_offset(corner);
      const std::optional<std::size_t> index = find(low + offset);
      if (!index) continue;
      const double part =
          std::abs((1 - offset.x - share.x) * (1 - offset.y - share.y) * (1 - offset.z - share.z));
      const Voxel& voxel = voxels_.voxels[*index];
      total += part;
      distance += part * voxel.sum / voxel.weight;
      weight += part * voxel.weight;
      if (voxels_.colors.empty() || voxels_.colors[*index].weight == 0) continue;
      const VoxelColor& own = voxels_.colors[*index];
      colored += part;
      color = color + Vec3i{own.red, own.green, own.blue}.as<double>() * part;
      color_weight += part * own.weight;
    }
    const auto whole_weight = static_cast<std::int32_t>(std::lround(weight / total));
    const Voxel voxel{static_cast<std::int32_t>(std::lround(distance / total * whole_weight)),
                      whole_weight};
    if (colored == 0) return {voxel, {}};
    const auto mean = [&](double sum) {
      return static_cast<std::uint16_t>(std::lround(sum / colored));
    };
    return {voxel, {mean(color.x), mean(color.y), mean(color.z), mean(color_weight)}};
  }

 private:
  /// The index of an observed voxel.
  std::optional<std::size_t> find(const Vec3i& voxel) {
    if (!within_limits(block_of(voxel))) return std::nullopt;
    if (const BlockKey key = key_of(block_of(voxel)); std::exchange(key_, key) != key)
      block_ = numbers_.find(key);
    if (block_ == numbers_.end()) return std::nullopt;
    const std::size_t index = block_->second * kBlockVoxels + index_in_block(voxel);
    return voxels_.voxels[index].weight > 0 ? std::optional(index) : std::nullopt;
  }

  const Voxels& voxels_;
  const Numbers& numbers_;
  BlockKey key_ = 0;
  Numbers::const_iterator block_;
};

/// Adds the blocks that a block's bounding box meets after the motion, which is in grid units.
void add_blocks_met(const Vec3i& block, const Affine3d& motion, std::set<BlockKey>& met) {
  const Vec3d centre = motion * ((block.as<double>() + kHalf) * kBlockSide) * (1.0 / kBlockSide);
  const Vec3d reach = motion.as<float>().reach().as<double>() * 0.5;
  if (!(std::max({std::abs(centre.x), std::abs(centre.y), std::abs(centre.z)}) < kBlockLimit - 1))
    throw std::invalid_argument("once it is aligned, the map lies past the grid's limits");
  const Vec3i low = floor_of(centre - reach);
  const Vec3i high = floor_of(centre + reach);
  for (int z = low.z; z <= high.z; ++z) {
    for (int y = low.y; y <= high.y; ++y) {
      for (int x = low.x; x <= high.x; ++x) met.insert(key_of({x, y, z}));
    }
  }
}

struct MovedBlocks {
  MovedBlocks(const std::vector<std::array<std::int32_t, 3>>& blocks, double voxel_size,
              const Pose& new_from_old) {
    Affine3d motion = to_affine(new_from_old);
    motion.origin = motion.origin * (1 / voxel_size);
    back = motion.rigid_inverse();
    for (const auto& block : blocks) {
      numbers.emplace(key_of(as_vector(block)), numbers.size());
      add_blocks_met(as_vector(block), motion, met);
    }
  }

  /// Of the blocks before the motion.
  Reader::Numbers numbers;
  std::set<BlockKey> met;
  /// In grid units.
  Affine3d back{};
};

/// A cell is as bad as the worst of those that it overlaps: occupied, then unknown, then free.
OccupancyGrid resample(const OccupancyGrid& grid, const Pose& new_from_old) {
  OccupancyGrid moved{grid.cell_size, {}, {}};
  if (grid.blocks.empty()) return moved;
  const MovedBlocks blocks(grid.blocks, grid.cell_size, new_from_old);
  const auto badness = [](const Voxel& cell) {
    const Occupancy state = occupancy_of(cell);
    return std::pair(state == Occupancy::occupied  ? 2
                     : state == Occupancy::unknown ? 1
                                                   : 0,
                     cell.sum);
  };
  const auto cell_at = [&](const Vec3d& point) {
    const Vec3i cell = floor_of(blocks.back * point);
    const auto found = within_limits(block_of(cell)) ? blocks.numbers.find(key_of(block_of(cell)))
                                                     : blocks.numbers.end();
    return found == blocks.numbers.end()
               ? Voxel()
               : grid.cells[found->second * kBlockVoxels + index_in_block(cell)];
  };
  std::array<Voxel, kBlockVoxels> cells;
  for (const BlockKey key : blocks.met) {
    const Vec3i block = block_at(key);
    for (int i = 0; i < kBlockVoxels; ++i) {
      const Vec3d centre = (block * kBlockSide + voxel_in_block(i)).as<double>() + kHalf;
      cells[i] = cell_at(centre);
      for (int corner = 0; corner < 8; ++corner) {
        const Voxel other = cell_at(centre + (corner_offset(corner).as<double>() - kHalf) * 0.7);
        if (badness(other) > badness(cells[i])) cells[i] = other;
      }
    }
    if (std::ranges::count(cells, Voxel()) == kBlockVoxels) continue;
    moved.blocks.push_back({block.x, block.y, block.z});
    moved.cells.insert(moved.cells.end(), cells.begin(), cells.end());
  }
  return moved;
}

}  // namespace

Voxels resample(const Voxels& voxels, const Pose& new_from_old) {
  const auto [numbers, met, back] = MovedBlocks(voxels.blocks, voxels.voxel_size, new_from_old);
  Voxels moved{voxels.voxel_size, voxels.truncation, {}, {}, {}, {}};
  for (const Pose& viewpoint : voxels.viewpoints)
    moved.viewpoints.push_back(new_from_old * viewpoint);
  moved.free_space = resample(voxels.free_space, new_from_old);
  moved.origin = voxels.origin;
  Reader reader(voxels, numbers);
  std::array<Voxel, kBlockVoxels> distances;
  std::array<VoxelColor, kBlockVoxels> colors;
  for (const BlockKey key : met) {
    const Vec3i block = block_at(key);
    for (int i = 0; i < kBlockVoxels; ++i) {
      const Vec3d centre = (block * kBlockSide + voxel_in_block(i)).as<double>() + kHalf;
      std::tie(distances[i], colors[i]) = reader.at(back * centre);
    }
    if (std::ranges::count(distances, Voxel()) == kBlockVoxels) continue;
    moved.blocks.push_back({block.x, block.y, block.z});
    moved.voxels.insert(moved.voxels.end(), distances.begin(), distances.end());
    if (!voxels.colors.empty())
      moved.colors.insert(moved.colors.end(), colors.begin(), colors.end());
  }
  return moved;
}

}  // namespace voxweld
