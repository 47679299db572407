#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "io/eval/surface.hpp"

namespace voxweld::eval {

/// The triangle may be degenerate.
double squared_distance_to_triangle(const Position& point, const Position& a, const Position& b,
                                    const Position& c);

/// A balanced tree of boxes over a surface's triangles, or over a cloud's points.
class SurfaceIndex {
 public:
  /// The surface is not empty, and outlives the index.
  explicit SurfaceIndex(const Surface& surface);

  /// To the nearest point of the surface, exactly. Any number of threads may ask at once.
  [[nodiscard]] double distance(const Position& point) const;

 private:
  struct Box {
    Position low;
    Position high;

    void include(const Box& other);
    [[nodiscard]] double squared_distance(const Position& point) const;
  };

  /// A triangle or a point. Its centre only orders it, so floats do.
  struct Item {
    std::array<float, 3> centre;
    std::uint32_t index;
  };

  [[nodiscard]] Box box_of(std::uint32_t index) const;
  [[nodiscard]] double squared_distance(const Position& point, std::uint32_t index) const;
  void build(std::size_t node, std::span<Item> items);
  void search(const Position& point, std::size_t node, std::span<const Item> items,
              double& least) const;

  const Surface* surface_;
  std::vector<Item> items_;
  /// Node 1 is the root. Nodes 2n and 2n + 1 hold the two halves of the items of node n.
  std::vector<Box> boxes_;
};

}  // namespace voxweld::eval
