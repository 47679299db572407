#include "io/eval/surface_index.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace voxweld::eval {
namespace {

constexpr std::size_t kLeafItems = 8;
constexpr std::size_t kLeastItemsOfATask = 16384;

double squared_distance_to_segment(const Position& offset, const Position& along) {
  const double length = dot(along, along);
  const double share = length > 0 ? std::clamp(dot(offset, along) / length, 0.0, 1.0) : 0;
  const Position gap = offset - along * share;
  return dot(gap, gap);
}

}  // namespace

double squared_distance_to_triangle(const Position& point, const Position& a, const Position& b,
                                    const Position& c) {
  // A sliver's normal is rounding error, and its edges are as near as it is.
  constexpr double kLeastSquaredSine = 1e-20;
  const Position ab = b - a;
  const Position bc = c - b;
  const Position ca = a - c;
  const Position normal = cross(ab, bc);
  const double size = dot(normal, normal);
  if (size > kLeastSquaredSine * dot(ab, ab) * dot(bc, bc) &&
      dot(cross(ab, point - a), normal) > 0 && dot(cross(bc, point - b), normal) > 0 &&
      dot(cross(ca, point - c), normal) > 0) {
    const double height = dot(point - a, normal);
    return height * height / size;
  }
  return std::min({squared_distance_to_segment(point - a, ab),
                   squared_distance_to_segment(point - b, bc),
                   squared_distance_to_segment(point - c, ca)});
}

void SurfaceIndex::Box::include(const Box& other) {
  low = {std::min(low.x, other.low.x), std::min(low.y, other.low.y), std::min(low.z, other.low.z)};
  high = {std::max(high.x, other.high.x), std::max(high.y, other.high.y),
          std::max(high.z, other.high.z)};
}

double SurfaceIndex::Box::squared_distance(const Position& point) const {
  const Position gap =
      point - Position{std::clamp(point.x, low.x, high.x), std::clamp(point.y, low.y, high.y),
                       std::clamp(point.z, low.z, high.z)};
  return dot(gap, gap);
}

SurfaceIndex::SurfaceIndex(const Surface& surface)
    : surface_(&surface),
      items_(surface.is_cloud() ? surface.vertices.size() : surface.triangles.size()),
      boxes_(2 * std::bit_ceil((items_.size() + kLeafItems - 1) / kLeafItems)) {
  const Position origin = box_of(0).low;
  for (std::uint32_t i = 0; i < items_.size(); ++i) {
    const Box box = box_of(i);
    const auto [x, y, z] = (box.low + box.high) * 0.5 - origin;
    items_[i] = {{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)}, i};
  }
#pragma omp parallel
#pragma omp single
  build(1, items_);
}

double SurfaceIndex::distance(const Position& point) const {
  double least = std::numeric_limits<double>::infinity();
  search(point, 1, items_, least);
  return std::sqrt(least);
}

SurfaceIndex::Box SurfaceIndex::box_of(std::uint32_t index) const {
  const std::vector<Position>& at = surface_->vertices;
  if (surface_->is_cloud()) return {at[index], at[index]};
  const auto [a, b, c] = surface_->triangles[index];
  Box box{at[a], at[a]};
  box.include({at[b], at[b]});
  box.include({at[c], at[c]});
  return box;
}

double SurfaceIndex::squared_distance(const Position& point, std::uint32_t index) const {
  const std::vector<Position>& at = surface_->vertices;
  if (surface_->is_cloud()) return dot(point - at[index], point - at[index]);
  const auto [a, b, c] = surface_->triangles[index];
  return squared_distance_to_triangle(point, at[a], at[b], at[c]);
}

void SurfaceIndex::build(std::size_t node, std::span<Item> items) {
  if (items.size() <= kLeafItems) {
    boxes_[node] = box_of(items[0].index);
    for (const Item& item : items.subspan(1)) boxes_[node].include(box_of(item.index));
    return;
  }
  std::array<float, 3> low = items[0].centre;
  std::array<float, 3> high = low;
  for (const Item& item : items) {
    for (std::size_t k = 0; k < 3; ++k) {
      low[k] = std::min(low[k], item.centre[k]);
      high[k] = std::max(high[k], item.centre[k]);
    }
  }
  const std::array extent{high[0] - low[0], high[1] - low[1], high[2] - low[2]};
  const std::size_t axis = std::ranges::max_element(extent) - extent.begin();
  const std::size_t half = items.size() / 2;
  std::ranges::nth_element(items, items.begin() + static_cast<std::ptrdiff_t>(half), {},
                           [axis](const Item& item) { return item.centre[axis]; });
#pragma omp task if (half >= kLeastItemsOfATask)
  build(2 * node, items.first(half));
  build(2 * node + 1, items.subspan(half));
#pragma omp taskwait
  boxes_[node] = boxes_[2 * node];
  boxes_[node].include(boxes_[2 * node + 1]);
}

void SurfaceIndex::search(const Position& point, std::size_t node, std::span<const Item> items,
                          double& least) const {
  if (items.size() <= kLeafItems) {
    for (const Item& item : items) least = std::min(least, squared_distance(point, item.index));
    return;
  }
  const std::array halves{items.first(items.size() / 2), items.subspan(items.size() / 2)};
  const std::array gaps{boxes_[2 * node].squared_distance(point),
                        boxes_[2 * node + 1].squared_distance(point)};
  const std::size_t nearer = gaps[1] < gaps[0] ? 1 : 0;
  for (const std::size_t side : {nearer, 1 - nearer}) {
    if (gaps[side] < least) search(point, 2 * node + side, halves[side], least);
  }
}

}  // namespace voxweld::eval
