#include "engine/overlap.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/camera.hpp"

namespace voxweld::engine {
namespace {

constexpr std::size_t kViewsOfEach = 12;
constexpr std::size_t kPointsAtOnce = 1 << 16;
// A spot is wider than the gaps between surface points, so the nearest point in it is one in view.
constexpr int kSpotPixels = 4;
constexpr int kColumns = 24;
constexpr int kRows = 18;
constexpr int kWidth = kColumns * kSpotPixels;
constexpr int kHeight = kRows * kSpotPixels;
// A map does not keep its cameras. This one is narrower than nearly all.
constexpr Intrinsics kCamera{kWidth, kWidth, (kWidth - 1) / 2.0, (kHeight - 1) / 2.0};

// The errors of good and of rough poses and readings, for each metre of depth.
constexpr double kCloseError = 0.005;
constexpr double kRoughError = 0.05;
// Fewer spots show nothing.
constexpr int kLeastSpots = 50;
// Outlines and holes make a few spots conflict in any two maps.
constexpr double kLeastConflictShare = 0.05;
constexpr double kLeastCloseShare = 0.6;

struct Spot {
  /// The other's nearest surface point, in the camera's frame; z is 0 without one.
  Vec3d nearest{};
  /// Whether any of the other's points here, even a hidden one, lies on the map's surface. What
  /// conflicts in front of it has then moved, as people do.
  bool is_shared = false;
};

struct View {
  Pose camera_to_world;
  /// Whether the map's camera stood here, or the other's. Only that one saw through the space
  /// ahead.
  bool is_own;
  Affine3d camera_from_world = to_affine(camera_to_world).rigid_inverse();
  std::array<Spot, std::size_t{kColumns} * kRows> spots{};

  static Vec3d pixel_of(const Vec3d& p) {
    return {kCamera.fx * p.x / p.z + kWidth / 2.0, kCamera.fy * p.y / p.z + kHeight / 2.0, p.z};
  }

  void see(const Vec3d& point, bool is_shared) {
    const Vec3d p = camera_from_world * point;
    if (p.z <= 0) return;
    const Vec3d pixel = pixel_of(p);
    if (!(pixel.x >= 0 && pixel.y >= 0 && pixel.x < kWidth && pixel.y < kHeight)) return;
    Spot& spot = spots[static_cast<int>(pixel.y) / kSpotPixels * kColumns +
                       static_cast<int>(pixel.x) / kSpotPixels];
    if (spot.nearest.z == 0 || p.z < spot.nearest.z) spot.nearest = p;
    spot.is_shared |= is_shared;
  }
};

void add_views(std::vector<View>& views, const std::vector<Pose>& poses, bool is_own) {
  const std::size_t count = std::min(poses.size(), kViewsOfEach);
  for (std::size_t i = 0; i < count; ++i)
    views.push_back({poses[i * poses.size() / count], is_own});
}

/// Visits one voxel next to the surface in each eighth of a block that has one.
template <class Visit>
void for_surface_points(const Voxels& voxels, Visit visit) {
  const double steps_in_a_voxel = kDistanceSteps * voxels.voxel_size / voxels.truncation;
  for (std::size_t block = 0; block < voxels.blocks.size(); ++block) {
    const auto [x, y, z] = voxels.blocks[block];
    unsigned visited = 0;
    for (int i = 0; i < kBlockVoxels; ++i) {
      const Voxel& voxel = voxels.voxels[block * kBlockVoxels + i];
      if (voxel.sum >= 0 || voxel.sum < -steps_in_a_voxel * voxel.weight) continue;
      const Vec3i within = voxel_in_block(i);
      const unsigned eighth = 1U << (within.x / 4 + within.y / 4 * 2 + within.z / 4 * 4);
      if ((visited & eighth) != 0) continue;
      visited |= eighth;
      visit(((Vec3i{x, y, z} * kBlockSide + within).as<double>() + Vec3d{0.5, 0.5, 0.5}) *
            voxels.voxel_size);
    }
  }
}

void compare(Map& map, const View& view, double truncation, Overlap& overlap) {
  const Rendering own =
      map.raycast(Pinhole::from(kCamera), kWidth, kHeight, view.camera_to_world, Memory::host);
  for (const auto& [point, is_shared] : view.spots) {
    if (point.z == 0) continue;
    ++overlap.spots;
    const Vec3d pixel = View::pixel_of(point);
    const int x = static_cast<int>(pixel.x);
    const int y = static_cast<int>(pixel.y);
    const double depth = own.depth.host()[y * kWidth + x];
    if (depth == 0) continue;
    const Point& normal = own.normals.host()[y * kWidth + x];
    const Vec3d hit =
        Vec3d{(x - kCamera.cx) / kCamera.fx, (y - kCamera.cy) / kCamera.fy, 1} * depth;
    const double apart = std::abs(
        dot(view.camera_from_world.linear(Vec3d{normal[0], normal[1], normal[2]}), point - hit));
    if (apart < truncation + kRoughError * depth) {
      ++overlap.rough;
      if (apart < truncation / 2 + kCloseError * depth) ++overlap.close;
    } else if (!is_shared && view.is_own == (point.z < depth)) {
      ++overlap.conflicting;
    }
  }
}

}  // namespace

bool Overlap::contradicts() const {
  return conflicting >= kLeastSpots && conflicting > kLeastConflictShare * spots &&
         conflicting > close;
}

bool Overlap::agrees() const {
  return close >= kLeastSpots && close > kLeastCloseShare * (rough + conflicting);
}

Overlap measure_overlap(Map& map, const Voxels& other) {
  std::vector<View> views;
  add_views(views, map.viewpoints().poses(), true);
  add_views(views, other.viewpoints, false);
  std::vector<Point> points;
  const auto look = [&] {
    const Array<float> distances = map.query(points, Memory::host, nullptr).distances;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const bool is_shared = std::abs(distances.host()[i]) < other.truncation / 2;
      for (View& view : views) view.see({points[i][0], points[i][1], points[i][2]}, is_shared);
    }
    points.clear();
  };
  for_surface_points(other, [&](const Vec3d& point) {
    const Vec3f rounded = point.as<float>();
    points.push_back({rounded.x, rounded.y, rounded.z});
    if (points.size() == kPointsAtOnce) look();
  });
  if (!points.empty()) look();
  Overlap overlap;
  for (const View& view : views) compare(map, view, other.truncation, overlap);
  return overlap;
}

}  // namespace voxweld::engine
