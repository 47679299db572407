#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "model/geometry.hpp"

namespace voxweld::model {

/// The colour of a mesh's vertices at any point beside them.
class FusedColors {
 public:
  FusedColors(const Mesh& mesh, float voxel_size) : voxel_size_(voxel_size) {
    if (mesh.colors.empty()) return;
    entries_.reserve(mesh.vertices.size());
    for (std::size_t i = 0; i < mesh.vertices.size(); ++i) {
      const Vec3f point = to_vector(mesh.vertices.data()[i]);
      entries_.push_back({cell_key(point, kCellVoxels * voxel_size), point, mesh.colors.data()[i]});
    }
    std::ranges::stable_sort(entries_, {}, &Entry::key);
    keys_.reserve(entries_.size());
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (i == 0 || entries_[i].key != entries_[i - 1].key) keys_.emplace_back(entries_[i].key, i);
    }
  }

  /// Nothing if no vertex is within a few voxels.
  [[nodiscard]] std::optional<Vec3f> at(const Vec3f& point) const {
    const Vec3i low =
        floor_to_int(point * (1 / (kCellVoxels * voxel_size_)) - Vec3f{.5F, .5F, .5F});
    const float steepness = 2 / (voxel_size_ * voxel_size_);
    Vec3f sum{};
    float total = 0;
    for (int row = 0; row < 4; ++row) {
      const std::uint64_t key = cell_key(low + corner_offset(2 * row));
      const auto first = std::ranges::lower_bound(keys_, key, {}, &Start::first);
      if (first == keys_.end()) continue;
      for (std::size_t i = first->second; i < entries_.size() && entries_[i].key <= key + 1; ++i) {
        const Vec3f offset = entries_[i].point - point;
        const float fall = 1 + dot(offset, offset) * steepness;
        const float weight = 1 / (fall * fall * fall * fall);
        sum = sum + to_vector(entries_[i].color) * weight;
        total += weight;
      }
    }
    return total > 0 ? std::optional(sum * (1 / total)) : std::nullopt;
  }

 private:
  static constexpr float kCellVoxels = 2;
  using Start = std::pair<std::uint64_t, std::size_t>;

  struct Entry {
    std::uint64_t key;
    Vec3f point;
    Color color;
  };

  float voxel_size_;
  std::vector<Entry> entries_;
  /// Each cell's first entry.
  std::vector<Start> keys_;
};

}  // namespace voxweld::model
