#include "model/object.hpp"

#include <map>

#include "core/joined.hpp"
#include "meshing/components.hpp"
#include "model/planes.hpp"
#include "model/solid.hpp"

namespace voxweld::model {
namespace {

constexpr float kLevelVoxels = 2;
// A support reaches at least this far round the object, as a share of the cameras' distance.
constexpr float kSupportReach = 0.33F;
// The surface rounds the corner between the two within so many voxels of the support.
constexpr float kFilletVoxels = 1.5F;
// The least spread of the lines of sight: about that of an arc of 30 degrees.
constexpr double kLeastSpread = 0.02;

[[noreturn]] void refuse(const char* cause) {
  throw Error(joined({Option{"object"}, " ", cause,
                      ". Walk round the thing with the camera on it, or cut it out with ",
                      Option{"crop"}}));
}

struct Focus {
  Vec3f point;
  /// The cameras' mean.
  float distance;
};

/// The point nearest to all lines of sight.
Focus focus_of(std::span<const Pose> cameras) {
  Affine3d system{};
  const double each = 1 / static_cast<double>(cameras.size());
  for (const Pose& camera : cameras) {
    const Affine3d pose = to_affine(camera);
    const auto across = [&](const Vec3d& v) { return (v - pose.z * dot(v, pose.z)) * each; };
    system = {system.x + across({1, 0, 0}), system.y + across({0, 1, 0}),
              system.z + across({0, 0, 1}), system.origin + across(pose.origin)};
  }
  const auto& [x, y, z, side] = system;
  const double determinant = dot(x, cross(y, z));
  if (determinant < kLeastSpread) refuse("needs views from several sides, but all look one way");
  const Vec3d point =
      Vec3d{dot(side, cross(y, z)), dot(side, cross(z, x)), dot(side, cross(x, y))} *
      (1 / determinant);
  double ahead = 0;
  double distance = 0;
  for (const Pose& camera : cameras) {
    const Vec3d offset = point - to_affine(camera).origin;
    ahead += dot(offset, to_affine(camera).z) * each;
    distance += std::sqrt(dot(offset, offset)) * each;
  }
  if (ahead <= 0.8 * distance) refuse("needs cameras that look at one thing, but these look apart");
  return {point.as<float>(), static_cast<float>(distance)};
}

/// The highest plane near the focus or below it that reaches well round it. The mesh is upright.
std::optional<Plane> support_of(const Mesh& mesh, const Focus& focus, float voxel_size) {
  const auto off_axis = [&](const Vec3f& p) {
    return std::hypot(p.x - focus.point.x, p.y - focus.point.y) / focus.distance;
  };
  const Mesh near = triangles_where(mesh, [&](const Triangle& triangle) {
    return off_axis(to_vector(mesh.vertices.data()[triangle[0]])) < 0.8F;
  });
  const std::vector<Sample> samples = sample_surface(near, 50000);
  const float tolerance = kLevelVoxels * voxel_size;
  std::optional<Plane> support;
  for (const Level& level : levels_of(samples, {0, 0, 1}, tolerance)) {
    if (level.height > focus.point.z + 0.25F * focus.distance) break;
    // Of eight directions from the focus, those in which it reaches far enough.
    std::array<std::size_t, 8> counts{};
    for (const Sample& sample : level.samples) {
      const Vec3f d = sample.point - focus.point;
      if (off_axis(sample.point) > kSupportReach)
        ++counts[(d.x > 0 ? 4 : 0) + (d.y > 0 ? 2 : 0) + (std::abs(d.x) > std::abs(d.y) ? 1 : 0)];
    }
    const auto is_reached = [&](std::size_t count) { return 100 * count > level.samples.size(); };
    if (level.share > 0.03F && std::ranges::count_if(counts, is_reached) >= (support ? 5 : 1))
      support = plane_of(level, samples, {0, 0, 1}, tolerance);
  }
  return support;
}

/// The connected piece with the most surface near the focus.
Mesh piece_at(const Mesh& mesh, const Focus& focus) {
  const std::vector<std::int32_t> labels = label_components(mesh);
  std::map<std::int32_t, float> scores;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const float away = length(to_vector(mesh.vertices.data()[i]) - focus.point) / focus.distance;
    if (away < 0.6F) scores[labels[i]] += std::exp(-30 * away * away);
  }
  if (scores.empty()) refuse("finds nothing that stands where the cameras look");
  const std::int32_t best =
      std::ranges::max_element(scores, {}, [](const auto& score) { return score.second; })->first;
  return triangles_where(mesh, [&](const Triangle& corners) { return labels[corners[0]] == best; });
}

/// Takes the plane to z = 0.
Pose laid_flat(const Plane& plane, const Vec3f& centre) {
  const Vec3f& z = plane.normal;
  const Vec3f x = normalized(Vec3f{1, 0, 0} - z * z.x);
  const Affine3f frame{x, cross(z, x), z, centre - z * dot(centre - plane.point, z)};
  return to_pose(frame.as<double>()).inverse();
}

std::vector<Pose> moved(std::span<const Pose> cameras, const Pose& motion) {
  std::vector<Pose> poses(cameras.begin(), cameras.end());
  for (Pose& pose : poses) pose = motion * pose;
  return poses;
}

}  // namespace

Object find_object(const Mesh& mesh, std::span<const Pose> cameras, const Pose& upright,
                   const VolumeOptions& options) {
  const auto voxel_size = static_cast<float>(options.voxel_size);
  const Mesh level = transformed(mesh, upright);
  const Focus focus = focus_of(moved(cameras, upright));
  const std::optional<Plane> support = support_of(level, focus, voxel_size);
  Plane base = support.value_or(Plane{focus.point, {0, 0, 1}, 0, 0});
  if (!support) {
    // The thing's own lowest point is its base.
    base.point.z = kInfinity;
    const Mesh piece = piece_at(level, focus);
    for (const Point& p : piece.vertices.host()) base.point.z = std::min(base.point.z, p[2]);
  }
  const float cut = support ? kFilletVoxels * voxel_size + 3 * support->roughness : 0;

  const Pose standing = laid_flat(base, focus.point) * upright;
  const Mesh scene = transformed(mesh, standing);
  const std::vector<Pose> views = moved(cameras, standing);
  const Mesh above = triangles_where(scene, [&](const Triangle& triangle) {
    const auto [a, b, c] = corners_of(scene, triangle);
    return std::min({a.z, b.z, c.z}) >= cut;
  });
  const Mesh solid = solid_of(piece_at(above, focus_of(views)), cut, scene, views, options);
  if (solid.triangles.empty()) refuse("finds nothing that is thick enough to close");
  return {transformed(solid, standing.inverse()), standing};
}

}  // namespace voxweld::model
