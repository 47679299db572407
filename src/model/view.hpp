// What a keyframe shows of a mesh, and how well.
#pragma once

#include <vector>

#include "model/correction.hpp"
#include "model/fused_colors.hpp"
#include "model/keyframes.hpp"

namespace voxweld::model {

/// A mesh with its triangles in groups of neighbours, so that a view costs what it holds.
struct Scene {
  struct Group {
    Bounds bounds;
    std::vector<std::int32_t> faces;
  };

  Scene(const Mesh& light, const Mesh& full, float voxel);

  const Mesh& mesh;
  float voxel_size;
  FusedColors fused;
  std::vector<Group> groups;
};

/// How a view shows one point.
struct Sight {
  /// From 0 to 1. It fades towards the photograph's edges and round whatever is in the way.
  float trust = 0;
  /// The detail that it resolves, from 0 to 255, in steps of which kGradesPerOctave double it.
  float grade = 0;
  /// In cells.
  float u = 0, v = 0;
};

inline constexpr float kGradesPerOctave = 16;

class View {
 public:
  View() = default;
  /// `scene_from_world` takes the keyframe's world to the mesh's.
  View(const Keyframe& keyframe, const Pose& scene_from_world, const Scene& scene);

  [[nodiscard]] const Keyframe& keyframe() const { return *keyframe_; }
  /// The triangles of which it may show some part.
  [[nodiscard]] const std::vector<std::int32_t>& faces() const { return faces_; }
  /// The photograph's pixels to a metre, at that point.
  [[nodiscard]] float resolution(const Vec3f& point) const;
  /// The tangent of the angle at which it sees a triangle.
  [[nodiscard]] float slant(const std::array<Vec3f, 3>& corners) const;

  /// `slant` is that of the point's triangle.
  [[nodiscard]] Sight sight(const Vec3f& point, float slant) const {
    const Vec3f p = project_(point);
    Sight sight{.u = p.x / p.z, .v = p.y / p.z};
    if (p.z <= 0 || !cells_.contains(sight.u, sight.v)) return {};
    const float tolerance = margin_ + 1.5F * slant * p.z * cell_angle_;
    float total = 0;
    cells_.round_about(sight.u, sight.v, [&](int x, int y, float weight) {
      const Cell& cell = cells_(x, y);
      if (std::abs(cell.depth - p.z) > tolerance) return;
      total += weight;
      sight.trust += weight * static_cast<float>(cell.trust);
      sight.grade += weight * static_cast<float>(cell.grade);
    });
    if (total == 0) return {};
    sight.trust /= 255 * total;
    sight.grade /= total;
    return sight;
  }

  /// `photo` is the keyframe's.
  [[nodiscard]] Vec3f color(const Raster<Color>& photo, const Sight& sight) const;

 private:
  struct Cell {
    float depth = kInfinity;
    std::uint8_t trust = 0;
    std::uint8_t grade = 0;
  };

  [[nodiscard]] std::vector<std::int32_t> faces_in_view(const Scene& scene) const;
  [[nodiscard]] Raster<float> find_trust(const Raster<float>& depth,
                                         const Raster<float>& slants) const;
  /// Lowers `trust` where the photograph shows something else. Returns how well each cell agrees.
  Raster<float> correct(const Scene& scene, const DepthBuffer& seen, Raster<float>& trust);

  const Keyframe* keyframe_ = nullptr;
  Projector project_{};
  /// In radians, at the photograph's middle.
  float cell_angle_ = 0;
  /// How far two depths of one surface may differ.
  float margin_ = 0;
  Raster<Cell> cells_;
  std::vector<std::int32_t> faces_;
  Correction correction_;
};

}  // namespace voxweld::model
