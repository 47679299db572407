#include "io/eval/polygon.hpp"

#include <algorithm>
#include <vector>

namespace voxweld::eval {
namespace {

void add_fan(std::span<const std::uint32_t> corners, Surface& surface) {
  for (std::size_t i = 2; i < corners.size(); ++i) {
    surface.triangles.push_back({corners[0], corners[i - 1], corners[i]});
  }
}

}  // namespace

void add_polygon(std::span<const std::uint32_t> corners, Surface& surface) {
  if (corners.size() <= 3) return add_fan(corners, surface);
  const std::vector<Position>& at = surface.vertices;
  const auto twice_area = [&](std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    return cross(at[b] - at[a], at[c] - at[a]);
  };
  Position normal;
  for (std::size_t i = 2; i < corners.size(); ++i) {
    normal = normal + twice_area(corners[0], corners[i - 1], corners[i]);
  }
  const auto turn = [&](std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    return dot(twice_area(a, b, c), normal);
  };

  // Cuts off ears: convex corners whose triangle holds no other corner. A polygon that crosses
  // itself may have none, and what is left of it becomes a fan.
  std::vector<std::uint32_t> left(corners.begin(), corners.end());
  for (std::size_t i = 1, misses = 0; left.size() > 3 && misses < left.size(); i %= left.size()) {
    const std::uint32_t a = left[(i + left.size() - 1) % left.size()];
    const std::uint32_t b = left[i];
    const std::uint32_t c = left[(i + 1) % left.size()];
    const auto is_inside = [&](std::uint32_t p) {
      return p != a && p != b && p != c && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 &&
             turn(c, a, p) >= 0;
    };
    if (turn(a, b, c) > 0 && std::ranges::none_of(left, is_inside)) {
      surface.triangles.push_back({a, b, c});
      left.erase(left.begin() + static_cast<std::ptrdiff_t>(i));
      misses = 0;
    } else {
      ++i;
      ++misses;
    }
  }
  add_fan(left, surface);
}

}  // namespace voxweld::eval
