#include "model/view.hpp"

#include <map>

namespace voxweld::model {
namespace {

constexpr float kGroupVoxels = 64;
constexpr float kMarginVoxels = 2;
// A reading may also be off by this share of its depth.
constexpr float kDepthError = 0.03F;
// The tangent of about 80 degrees.
constexpr float kSteepest = 6;
// Trust is 0 for the first so many cells beside an obstacle, and whole from the second so many.
constexpr int kBlindCells = 1;
constexpr int kClearCells = 4;
// The same beside the photograph's edges, where the next one takes over.
constexpr float kEdgeCells = 6;
constexpr float kOctavesIfUnlike = 1;

/// Each pixel's least among its neighbours and itself.
Raster<float> eroded(const Raster<float>& image) {
  Raster<float> least = image;
  image.for_each([&](int x, int y) {
    for (int j = std::max(y - 1, 0); j <= std::min(y + 1, image.height - 1); ++j) {
      least(x, y) = std::min({least(x, y), image(std::max(x - 1, 0), j), image(x, j),
                              image(std::min(x + 1, image.width - 1), j)});
    }
  });
  return least;
}

Raster<Vec3f> cell_means(const Raster<Color>& photo, int side) {
  Raster<Vec3f> means(ceil_div(photo.width, side), ceil_div(photo.height, side));
  means.for_each([&](int x, int y) {
    Vec3f sum{};
    for (int j = y * side; j < (y + 1) * side; ++j) {
      for (int i = x * side; i < (x + 1) * side; ++i)
        sum = sum + to_vector(photo(std::min(i, photo.width - 1), std::min(j, photo.height - 1)));
    }
    means(x, y) = sum * (1 / static_cast<float>(side * side));
  });
  return means;
}

/// Keys's cubic (1981). Bilinear would blur, and whatever draws the atlas blurs it once more.
Vec3f bicubic(const Raster<Color>& photo, float u, float v) {
  const auto weights = [](float t) {
    constexpr float kA = -0.5F;
    const auto inner = [](float d) { return ((kA + 2) * d - (kA + 3)) * d * d + 1; };
    return std::array{kA * t * (t - 1) * (t - 1), inner(t), inner(1 - t), kA * (1 - t) * t * t};
  };
  const int left = floor_to_int(u - 0.5F);
  const int top = floor_to_int(v - 0.5F);
  const std::array across = weights(u - centre_of(left));
  const std::array down = weights(v - centre_of(top));
  Vec3f sum{};
  for (int j = 0; j < 4; ++j) {
    const Color* const row = &photo(0, std::clamp(top - 1 + j, 0, photo.height - 1));
    for (int i = 0; i < 4; ++i) {
      sum = sum +
            to_vector(row[std::clamp(left - 1 + i, 0, photo.width - 1)]) * (across[i] * down[j]);
    }
  }
  return sum;
}

}  // namespace

Scene::Scene(const Mesh& light, const Mesh& full, float voxel)
    : mesh(light), voxel_size(voxel), fused(full, voxel) {
  std::map<std::uint64_t, Group> cells;
  for (std::int32_t face = 0; face < std::ssize(mesh.triangles); ++face) {
    const auto corners = corners_of(mesh, mesh.triangles.data()[face]);
    Group& group = cells[cell_key(centroid(corners), kGroupVoxels * voxel)];
    group.faces.push_back(face);
    for (const Vec3f& corner : corners) group.bounds.add(corner);
  }
  for (auto& [key, group] : cells) groups.push_back(std::move(group));
}

View::View(const Keyframe& keyframe, const Pose& scene_from_world, const Scene& scene)
    : keyframe_(&keyframe),
      project_(
          Projector::of(keyframe.cells_from_camera, scene_from_world * keyframe.camera_to_world)),
      cell_angle_(1 / keyframe.cells_from_camera.x.x),
      margin_(kMarginVoxels * scene.voxel_size),
      cells_(keyframe.readings.width, keyframe.readings.height) {
  const std::vector<std::int32_t> candidates = faces_in_view(scene);
  DepthBuffer seen(cells_.width, cells_.height);
  for (const std::int32_t face : candidates) seen.draw(scene.mesh, face, project_);
  const auto corners_at = [&](std::int32_t face) {
    return corners_of(scene.mesh, scene.mesh.triangles.data()[face]);
  };

  Raster<float> slants(cells_.width, cells_.height);
  // The cosine of the slant, and a count: the mean is steadier than one triangle's.
  Raster<Vec3f> facing(cells_.width, cells_.height);
  cells_.for_each([&](int x, int y) {
    if (seen.face(x, y) < 0) return;
    slants(x, y) = slant(corners_at(seen.face(x, y)));
    facing(x, y) = {1 / std::sqrt(1 + slants(x, y) * slants(x, y)), 1, 0};
    faces_.push_back(seen.face(x, y));
  });
  facing = box_sums(std::move(facing), 2);
  Raster<float> trust = find_trust(seen.depth, slants);
  const Raster<float> agreement = correct(scene, seen, trust);
  cells_.for_each([&](int x, int y) {
    if (seen.face(x, y) < 0) return;
    const float pixels_per_voxel = static_cast<float>(keyframe.cell_side) * scene.voxel_size /
                                   (seen.depth(x, y) * cell_angle_);
    const float detail =
        pixels_per_voxel * std::sqrt(facing(x, y).x / facing(x, y).y * keyframe.sharpness);
    // A view that is unlike the mean of all is out of line, or shows a reflection.
    const float octaves = std::log2(detail) - kOctavesIfUnlike * (1 - agreement(x, y));
    const Color levels = to_color({255 * trust(x, y), 128 + kGradesPerOctave * octaves, 0});
    cells_(x, y) = {seen.depth(x, y), levels[0], levels[1]};
  });

  // Small triangles fall between the cells' centres.
  for (const std::int32_t face : candidates) {
    const auto corners = corners_at(face);
    if (sight(centroid(corners), slant(corners)).trust > 0) faces_.push_back(face);
  }
  std::ranges::sort(faces_);
  faces_.erase(std::ranges::unique(faces_).begin(), faces_.end());
  std::erase_if(faces_, [&](std::int32_t face) {
    // The other side of something thin. A speck that noise has turned away is not.
    const Triangle& triangle = scene.mesh.triangles.data()[face];
    const auto corners = corners_at(face);
    const Vec3f to_eye = project_.eye - corners[0];
    Vec3f normal{};
    for (const std::int32_t corner : triangle)
      normal = normal + to_vector(scene.mesh.normals.data()[corner]);
    return dot(area_vector(corners), to_eye) <= 0 && dot(normal, to_eye) <= 0;
  });
  faces_.shrink_to_fit();
}

std::vector<std::int32_t> View::faces_in_view(const Scene& scene) const {
  // Past its readings, nothing says whether the view is clear.
  float reach = 0;
  for (const float depth : keyframe_->readings.pixels) {
    if (depth < kInfinity) reach = std::max(reach, 1.5F * depth);
  }
  const auto width = static_cast<float>(cells_.width);
  const auto height = static_cast<float>(cells_.height);
  std::vector<std::int32_t> faces;
  for (const auto& [bounds, own_faces] : scene.groups) {
    unsigned beyond = ~0U;
    for (int corner = 0; corner < 8; ++corner) {
      const Vec3f side = corner_offset(corner).as<float>();
      const Vec3f p = project_({std::lerp(bounds.low.x, bounds.high.x, side.x),
                                std::lerp(bounds.low.y, bounds.high.y, side.y),
                                std::lerp(bounds.low.z, bounds.high.z, side.z)});
      unsigned planes = 0;
      for (const float inside : {p.x, p.y, width * p.z - p.x, height * p.z - p.y, reach - p.z})
        planes = planes << 1 | (inside < 0 ? 1 : 0);
      beyond &= planes;
    }
    if (beyond == 0) faces.insert(faces.end(), own_faces.begin(), own_faces.end());
  }
  return faces;
}

Raster<float> View::find_trust(const Raster<float>& depth, const Raster<float>& slants) const {
  const Raster<float>& readings = keyframe_->readings;
  const auto tolerance = [&](int x, int y, int cells_away) {
    const float slope = slants(x, y) * cell_angle_ * 1.5F * static_cast<float>(cells_away);
    return margin_ + (kDepthError + slope) * depth(x, y);
  };
  // What the model lacks, and the frame has, has moved. So has what the frame sees through.
  Raster<float> obstacles = depth;
  const Raster<float> nearest = eroded(eroded(readings));
  Raster<float> trust(depth.width, depth.height);
  depth.for_each([&](int x, int y) {
    obstacles(x, y) = std::min(depth(x, y), readings(x, y));
    const bool is_gone =
        readings(x, y) < kInfinity && nearest(x, y) > depth(x, y) + 2 * tolerance(x, y, 1);
    trust(x, y) = depth(x, y) < kInfinity && !is_gone ? 1 : 0;
  });
  for (int away = 1; away < kClearCells; ++away) {
    obstacles = eroded(obstacles);
    const float left = static_cast<float>(away - kBlindCells) / (kClearCells - kBlindCells);
    depth.for_each([&](int x, int y) {
      if (trust(x, y) > left && obstacles(x, y) < depth(x, y) - tolerance(x, y, away + 1))
        trust(x, y) = left;
    });
  }
  depth.for_each([&](int x, int y) {
    const int to_edge = std::min({x, y, depth.width - 1 - x, depth.height - 1 - y});
    trust(x, y) *= std::min(static_cast<float>(to_edge) / kEdgeCells, 1.0F);
  });
  return trust;
}

Raster<float> View::correct(const Scene& scene, const DepthBuffer& seen, Raster<float>& trust) {
  const Affine3f& m = project_.image_from_offset;
  const float scale = 1 / dot(m.x, cross(m.y, m.z));
  const std::array inverse{cross(m.y, m.z) * scale, cross(m.z, m.x) * scale,
                           cross(m.x, m.y) * scale};
  const Raster<Vec3f> photo = cell_means(keyframe_->decode(), keyframe_->cell_side);
  Raster<Vec3f> fused(trust.width, trust.height);
  float nearest = kInfinity;
  fused.for_each([&](int x, int y) {
    if (trust(x, y) == 0) return;
    nearest = std::min(nearest, seen.depth(x, y));
    const Vec3f p = Vec3f{centre_of(x), centre_of(y), 1} * seen.depth(x, y) - m.origin;
    const std::optional<Vec3f> color = scene.fused.at(
        project_.eye + Vec3f{dot(inverse[0], p), dot(inverse[1], p), dot(inverse[2], p)});
    fused(x, y) = color.value_or(photo(x, y));
  });
  correction_ = Correction(photo, fused, trust);
  // Within a few voxels, a difference may be detail that the fused colours lack.
  const int radius =
      static_cast<int>(std::min(2 * scene.voxel_size / (nearest * cell_angle_), 16.0F)) + 1;
  const Raster<float> broadly = correction_.agreement(photo, fused, trust, radius);
  trust.for_each([&](int x, int y) { trust(x, y) *= broadly(x, y); });
  return correction_.agreement(photo, fused, trust, 0);
}

float View::resolution(const Vec3f& point) const {
  return static_cast<float>(keyframe_->cell_side) / (cell_angle_ * length(point - project_.eye));
}

float View::slant(const std::array<Vec3f, 3>& corners) const {
  const Vec3f normal = area_vector(corners);
  const Vec3f to_eye = project_.eye - centroid(corners);
  const float across = length(cross(normal, to_eye));
  const float along = dot(normal, to_eye);
  return across < kSteepest * along ? across / along : kSteepest;
}

Vec3f View::color(const Raster<Color>& photo, const Sight& sight) const {
  const Vec3f shift = correction_.shift(sight.u, sight.v);
  const auto side = static_cast<float>(keyframe_->cell_side);
  return correction_.levelled(
      bicubic(photo, (sight.u + shift.x) * side, (sight.v + shift.y) * side), sight.u, sight.v);
}

}  // namespace voxweld::model
