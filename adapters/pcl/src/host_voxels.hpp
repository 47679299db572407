#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>
#include <voxweld/kit/arrays.hpp>

#include "boxed_map.hpp"

namespace voxweld::pcl_kinfu {

/// A copy of the voxels in the box, for what the engine has no query for.
class HostVoxels {
 public:
  using Cell = std::array<int, 3>;

  /// PCL's short2.
  struct Distance {
    static constexpr int kOne = 32767;

    std::int16_t value = 0;
    std::int16_t weight = 0;
  };
  /// PCL's uchar4.
  struct Rgbw {
    std::uint8_t red = 0, green = 0, blue = 0, weight = 0;
  };

  explicit HostVoxels(BoxedMap& map);

  /// Of the whole box.
  [[nodiscard]] std::size_t count() const;

  /// Each visits the voxels that hold something, with their indices in the dense box.
  void for_each_distance(const std::function<void(std::size_t, Distance)>& visit) const;
  void for_each_color(const std::function<void(std::size_t, Rgbw)>& visit) const;

  /// From count() values.
  [[nodiscard]] kit::DeviceArray2D<int> upload(const void* dense) const;

  /// Zeros where there is none.
  [[nodiscard]] Rgbw color_at(Float3 point) const;

  /// Where the distance changes sign between a voxel and one of its 26 neighbours.
  [[nodiscard]] std::vector<Float3> crossings() const;

 private:
  /// Visits the observed voxels in the box, with their numbers in `voxels_`.
  template <class Visit>
  void for_each(Visit visit) const;
  [[nodiscard]] bool holds(const Cell& cell) const;
  [[nodiscard]] std::size_t index_of(const Cell& cell) const;
  [[nodiscard]] std::optional<std::size_t> find(const Cell& cell) const;

  Cell resolution_;
  Voxels voxels_;
  /// From the index of a block's first voxel in the dense box to its number in `voxels_`.
  std::unordered_map<std::size_t, std::size_t> blocks_;
};

}  // namespace voxweld::pcl_kinfu
