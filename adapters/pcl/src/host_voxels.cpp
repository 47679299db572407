#include "host_voxels.hpp"

#include <algorithm>
#include <cmath>

namespace voxweld::pcl_kinfu {
namespace {

using Cell = HostVoxels::Cell;

Cell first_cell(const std::array<std::int32_t, 3>& block) {
  return {block[0] * kBlockSide, block[1] * kBlockSide, block[2] * kBlockSide};
}

/// From -1 to 1.
double value_of(const Voxel& voxel) {
  return static_cast<double>(voxel.sum) / voxel.weight / kDistanceSteps;
}

/// Rounded up, since 0 would mean unobserved.
int observations(int weight) { return (weight + kFullWeight - 1) / kFullWeight; }

HostVoxels::Rgbw rgbw_of(const VoxelColor& color) {
  const auto level = [](int fine) {
    return static_cast<std::uint8_t>(std::min((fine + 128) / 256, 255));
  };
  return {level(color.red), level(color.green), level(color.blue),
          static_cast<std::uint8_t>(std::min(observations(color.weight), 255))};
}

}  // namespace

HostVoxels::HostVoxels(BoxedMap& map)
    : resolution_{map.resolution().x(), map.resolution().y(), map.resolution().z()},
      voxels_(map.volume().export_voxels()) {
  for (std::size_t i = 0; i < voxels_.blocks.size(); ++i) {
    const Cell first = first_cell(voxels_.blocks[i]);
    if (holds(first)) blocks_.emplace(index_of(first), i * kBlockVoxels);
  }
}

std::size_t HostVoxels::count() const { return index_of({0, 0, resolution_[2]}); }

template <class Visit>
void HostVoxels::for_each(Visit visit) const {
  for (std::size_t number = 0; number < voxels_.voxels.size(); ++number) {
    if (voxels_.voxels[number].weight == 0) continue;
    const auto [x, y, z] = first_cell(voxels_.blocks[number / kBlockVoxels]);
    const auto i = static_cast<int>(number % kBlockVoxels);
    const Cell cell{x + i % kBlockSide, y + i / kBlockSide % kBlockSide,
                    z + i / kBlockSide / kBlockSide};
    if (holds(cell)) visit(cell, number);
  }
}

void HostVoxels::for_each_distance(const std::function<void(std::size_t, Distance)>& visit) const {
  constexpr int kPclsMostWeight = 128;
  for_each([&](const Cell& cell, std::size_t number) {
    const Voxel& voxel = voxels_.voxels[number];
    visit(index_of(cell),
          {static_cast<std::int16_t>(std::clamp(value_of(voxel), -1.0, 1.0) * Distance::kOne),
           static_cast<std::int16_t>(std::min(observations(voxel.weight), kPclsMostWeight))});
  });
}

void HostVoxels::for_each_color(const std::function<void(std::size_t, Rgbw)>& visit) const {
  if (voxels_.colors.empty()) return;
  for_each([&](const Cell& cell, std::size_t number) {
    visit(index_of(cell), rgbw_of(voxels_.colors[number]));
  });
}

kit::DeviceArray2D<int> HostVoxels::upload(const void* dense) const {
  kit::DeviceArray2D<int> array;
  array.upload(dense, resolution_[0] * sizeof(int), resolution_[1] * resolution_[2],
               resolution_[0]);
  return array;
}

HostVoxels::Rgbw HostVoxels::color_at(Float3 point) const {
  const auto along = [&](float metres, int axis) {
    const double cells = metres / voxels_.voxel_size;
    return cells >= 0 && cells < resolution_[axis] ? static_cast<int>(cells) : -1;
  };
  const auto number = find({along(point.x, 0), along(point.y, 1), along(point.z, 2)});
  return number && !voxels_.colors.empty() ? rgbw_of(voxels_.colors[*number]) : Rgbw{};
}

std::vector<Float3> HostVoxels::crossings() const {
  std::vector<Float3> points;
  for_each([&](const Cell& cell, std::size_t number) {
    // Each pair is met once, from behind the surface.
    const double behind = value_of(voxels_.voxels[number]);
    for (int i = 0; i < 27 && behind < 0; ++i) {
      const Cell step{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
      const auto other = find({cell[0] + step[0], cell[1] + step[1], cell[2] + step[2]});
      if (!other || voxels_.voxels[*other].sum <= 0) continue;
      const double before = value_of(voxels_.voxels[*other]);
      // A truncated value does not say how far the surface is.
      if (before >= 1) continue;
      const auto along = [&](int axis) {
        return static_cast<float>((cell[axis] + 0.5 + step[axis] * behind / (behind - before)) *
                                  voxels_.voxel_size);
      };
      points.push_back({along(0), along(1), along(2)});
    }
  });
  return points;
}

bool HostVoxels::holds(const Cell& cell) const {
  const auto within = [&](int axis) { return cell[axis] >= 0 && cell[axis] < resolution_[axis]; };
  return within(0) && within(1) && within(2);
}

std::size_t HostVoxels::index_of(const Cell& cell) const {
  return (static_cast<std::size_t>(cell[2]) * resolution_[1] + cell[1]) * resolution_[0] + cell[0];
}

std::optional<std::size_t> HostVoxels::find(const Cell& cell) const {
  if (!holds(cell)) return std::nullopt;
  const int x = cell[0] % kBlockSide, y = cell[1] % kBlockSide, z = cell[2] % kBlockSide;
  const auto block = blocks_.find(index_of({cell[0] - x, cell[1] - y, cell[2] - z}));
  if (block == blocks_.end()) return std::nullopt;
  return block->second + x + kBlockSide * (y + kBlockSide * z);
}

}  // namespace voxweld::pcl_kinfu
