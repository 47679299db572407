#include "map/voxels_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

namespace voxweld {

namespace {

void check_blocks(std::vector<std::array<std::int32_t, 3>> blocks) {
  std::sort(blocks.begin(), blocks.end());
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const auto [x, y, z] = blocks[i];
    const bool too_far = std::min({x, y, z}) < -kBlockLimit || std::max({x, y, z}) >= kBlockLimit;
    if (too_far || (i > 0 && blocks[i] == blocks[i - 1])) {
      throw std::invalid_argument(fmt::format("block ({}, {}, {}) {}", x, y, z,
                                              too_far ? "is out of range" : "appears twice"));
    }
  }
}

/// Each sum is to lie between those multiples of its weight.
void check_sums(const char* noun, const std::vector<Voxel>& voxels, std::int64_t least,
                std::int64_t most) {
  for (const auto& [sum, weight] : voxels) {
    if (weight < 0 || weight > kMaxWeight || sum < least * weight || sum > most * weight) {
      throw std::invalid_argument(fmt::format(
          "a {} has weight {} and sum {}, which no observations give", noun, weight, sum));
    }
  }
}

std::string free_space_text(double cell_size) {
  return cell_size == 0 ? "without free space"
                        : fmt::format("with free space in cells of {:g}", cell_size);
}

}  // namespace

void check_voxels(const Voxels& voxels, const VolumeOptions& options) {
  const Grid grid{options.voxel_size, *options.truncation};
  const auto differs = [](double a, double b) { return !(std::abs(a - b) <= 1e-9 * b); };
  if (differs(voxels.voxel_size, grid.voxel_size) || differs(voxels.truncation, grid.truncation)) {
    throw std::invalid_argument(
        fmt::format("a map of voxel size {:g} and truncation {:g} cannot join one of {:g} and {:g}",
                    voxels.voxel_size, voxels.truncation, grid.voxel_size, grid.truncation));
  }
  const OccupancyGrid& space = voxels.free_space;
  if (differs(space.cell_size, options.free_space)) {
    throw std::invalid_argument(fmt::format("a map {} cannot join one {}",
                                            free_space_text(space.cell_size),
                                            free_space_text(options.free_space)));
  }
  const std::size_t expected = voxels.blocks.size() * kBlockVoxels;
  if (voxels.voxels.size() != expected ||
      (!voxels.colors.empty() && voxels.colors.size() != expected)) {
    throw std::invalid_argument(
        fmt::format("{} blocks need {} voxels and as many colours or none, but have {} and {}",
                    voxels.blocks.size(), expected, voxels.voxels.size(), voxels.colors.size()));
  }
  if (space.cells.size() != space.blocks.size() * kBlockVoxels ||
      (space.cell_size == 0 && !space.cells.empty())) {
    throw std::invalid_argument(
        fmt::format("{} cells of size {:g} do not fill {} blocks of free space", space.cells.size(),
                    space.cell_size, space.blocks.size()));
  }
  check_blocks(voxels.blocks);
  check_blocks(space.blocks);
  check_sums("voxel", voxels.voxels, -kDistanceSteps, kDistanceSteps);
  check_sums("cell", space.cells, 0, 1);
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

void check_position(const Pose& camera_to_world, const VolumeOptions& options) {
  for (const double size : {options.voxel_size, options.free_space}) {
    if (size > 0) check_position(camera_to_world, Grid{size, size});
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
