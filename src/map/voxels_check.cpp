#include "map/voxels_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace voxweld {

void check_voxels(const Voxels& voxels, const Grid& grid) {
  const auto differs = [](double a, double b) { return !(std::abs(a - b) <= 1e-9 * b); };
  if (differs(voxels.voxel_size, grid.voxel_size) || differs(voxels.truncation, grid.truncation)) {
    throw std::invalid_argument(
        fmt::format("a map of voxel size {:g} and truncation {:g} cannot join one of {:g} and {:g}",
                    voxels.voxel_size, voxels.truncation, grid.voxel_size, grid.truncation));
  }
  const std::size_t expected = voxels.blocks.size() * kBlockVoxels;
  if (voxels.voxels.size() != expected ||
      (!voxels.colors.empty() && voxels.colors.size() != expected)) {
    throw std::invalid_argument(
        fmt::format("{} blocks need {} voxels and as many colours or none, but have {} and {}",
                    voxels.blocks.size(), expected, voxels.voxels.size(), voxels.colors.size()));
  }
  auto blocks = voxels.blocks;
  std::sort(blocks.begin(), blocks.end());
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const auto [x, y, z] = blocks[i];
    const bool too_far = std::min({x, y, z}) < -kBlockLimit || std::max({x, y, z}) >= kBlockLimit;
    if (too_far || (i > 0 && blocks[i] == blocks[i - 1])) {
      throw std::invalid_argument(fmt::format("block ({}, {}, {}) {}", x, y, z,
                                              too_far ? "is out of range" : "appears twice"));
    }
  }
  for (const Voxel& voxel : voxels.voxels) {
    if (voxel.weight < 0 || voxel.weight > kMaxWeight ||
        std::abs(std::int64_t{voxel.sum}) > std::int64_t{voxel.weight} * kDistanceSteps) {
      throw std::invalid_argument(fmt::format(
          "a voxel has weight {} and sum {}, which no observations give", voxel.weight, voxel.sum));
    }
  }
  for (const Pose& viewpoint : voxels.viewpoints) check_position(viewpoint, grid);
}

void check_position(const Pose& camera_to_world, const Grid& grid) {
  const double limit = 8e6 * grid.voxel_size;
  const auto [x, y, z] = camera_to_world.translation();
  if (!(std::max({std::abs(x), std::abs(y), std::abs(z)}) <= limit)) {
    throw std::invalid_argument(fmt::format(
        "the camera at ({:g}, {:g}, {:g}) is more than {:g} m (8 million voxels) from the origin: "
        "check the poses' units, or move their origin nearer",
        x, y, z, limit));
  }
}

void drop_unobserved_blocks(Voxels& voxels) {
  std::size_t kept = 0;
  const auto move_block = [&](auto& values, std::size_t block) {
    if (values.empty() || block == kept) return;
    std::copy_n(&values[block * kBlockVoxels], kBlockVoxels, &values[kept * kBlockVoxels]);
  };
  for (std::size_t block = 0; block < voxels.blocks.size(); ++block) {
    const Voxel* first = &voxels.voxels[block * kBlockVoxels];
    if (std::none_of(first, first + kBlockVoxels, [](Voxel v) { return v.weight > 0; })) continue;
    move_block(voxels.voxels, block);
    move_block(voxels.colors, block);
    voxels.blocks[kept++] = voxels.blocks[block];
  }
  voxels.blocks.resize(kept);
  voxels.voxels.resize(kept * kBlockVoxels);
  if (!voxels.colors.empty()) voxels.colors.resize(kept * kBlockVoxels);
}

}  // namespace voxweld
