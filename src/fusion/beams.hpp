// Turns a LiDAR's points into beams, each with the normal of the surface at which it ends. The
// distance along a beam would make a washboard of the road, which beams graze.
//
// It uses only correctly rounded operations, so every back end gets the same bits.
#pragma once

#include "frame/ingest.hpp"
#include "map/block_map.hpp"

namespace voxweld {

/// A scan at its pose. A point that is left out has a normal of zeros.
struct PlacedBeams {
  std::uint32_t count;
  const Vec3f* points;   ///< In the sensor's frame.
  const Vec3f* normals;  ///< In the world's.
  GridPose pose;

  VOXWELD_INLINE bool has(std::uint32_t i) const { return dot(normals[i], normals[i]) > 0; }
  /// These two are in grid units, from the sensor's block.
  VOXWELD_INLINE Vec3f sensor() const { return pose.grid_from_camera.origin; }
  VOXWELD_INLINE Vec3f end(std::uint32_t i) const { return pose.grid_from_camera * points[i]; }
};

/// A scan's points by their direction, whatever their order and the sensor's pattern. A pixel holds
/// 1 more than the index of its last point. Rows go round the sensor's z axis.
struct RangeImage {
  static constexpr int kColumns = 1024;
  static constexpr int kRows = 512;
  /// Where they are narrowest.
  static constexpr float kColumnRadians = 4.0F / kColumns;
  static constexpr float kRowRadians = 2.0F / kRows;

  std::uint32_t* pixels;
  const Vec3f* points;
  float min_range, max_range;

  VOXWELD_INLINE static bool is_reading(float range) {
    return range > 0 && range < kit::numeric_limits<float>::infinity();
  }
  VOXWELD_INLINE bool is_kept(float range) const {
    return range >= min_range && range <= max_range;
  }

  /// By stand-ins for the angles, since arc tangents round differently on a GPU.
  VOXWELD_INLINE static Vec3i pixel_of(const Vec3f& p) {
    const float sine = p.y / greater(magnitude(p.x) + magnitude(p.y), 1e-30F);
    const float around = p.x >= 0 ? sine + 1 : 3 - sine;
    const float up = p.z / (magnitude(p.z) + sqrtf(p.x * p.x + p.y * p.y)) + 1;
    return {static_cast<int>(around / kColumnRadians),
            lesser(static_cast<int>(up / kRowRadians), kRows - 1), 0};
  }

  VOXWELD_INLINE std::uint32_t& at(int x, int y) const {
    return pixels[y * kColumns + (x & (kColumns - 1))];
  }
};

/// The points of one voxel say the same, and a near wall has dozens there, so only the last counts.
/// Voxels are taken in the sensor's frame. Where two share a slot, the earlier keeps all its
/// points.
struct BeamThinner {
  static constexpr std::uint32_t kSlots = 1 << 18;

  /// 1 more than a point's index.
  std::uint32_t* slots;
  const Vec3f* points;
  float per_voxel;

  VOXWELD_INLINE Vec3i voxel_of(std::uint32_t i) const {
    constexpr float kFar = 2 * kMaxRangeVoxels;
    const Vec3f p = points[i] * per_voxel;
    return floor_to_int(
        Vec3f{clamped(p.x, -kFar, kFar), clamped(p.y, -kFar, kFar), clamped(p.z, -kFar, kFar)});
  }
  VOXWELD_INLINE std::uint32_t& slot_of(const Vec3i& voxel) const {
    // Neighbours share a cache line.
    const std::uint32_t tile = hash_of({voxel.x >> 2, voxel.y >> 2, voxel.z});
    return slots[(tile * 16 + (voxel.x & 3) + 4 * (voxel.y & 3)) % kSlots];
  }
  VOXWELD_INLINE bool keeps(std::uint32_t i) const {
    const Vec3i voxel = voxel_of(i);
    const std::uint32_t last = slot_of(voxel) - 1;
    return last == i || !same(voxel_of(last), voxel);
  }
};

/// Fills the image and the thinner. Its sum holds the scan's ReadingCounts.
struct SortBeams {
  std::uint32_t count;
  RangeImage image;
  BeamThinner thinner;
  ReadingCounts counts;

  VOXWELD_INLINE Word64 operator()(std::uint32_t step) const {
    // Backwards, so that on a CPU the first write to a slot is its last.
    const std::uint32_t i = count - 1 - step;
    const Vec3f point = image.points[i];
    const float range = sqrtf(dot(point, point));
    if (!RangeImage::is_reading(range)) return 0;
    if (!image.is_kept(range)) return counts.pack(1, 1, 0);
    const Vec3i pixel = RangeImage::pixel_of(point);
    atomic_raise(image.at(pixel.x, pixel.y), i + 1);
    atomic_raise(thinner.slot_of(thinner.voxel_of(i)), i + 1);
    return counts.pack(1, 0, 0);
  }
};

/// Its sum is a checksum of the beams.
struct FindNormals {
  std::uint32_t count;
  RangeImage image;
  BeamThinner thinner;
  float voxel_size;
  Affine3f world_from_sensor;
  Vec3f* normals;

  VOXWELD_INLINE Word64 operator()(std::uint32_t i) const {
    const Vec3f point = image.points[i];
    const float range = sqrtf(dot(point, point));
    normals[i] = {0, 0, 0};
    if (!image.is_kept(range)) return 0;
    if (!thinner.keeps(i)) return checksum_of(point, i);
    const Vec3f beam = point * (1 / range);
    const Vec3i pixel = RangeImage::pixel_of(point);
    // Neighbours nearer than a voxel would mostly show the noise.
    const auto steps = [&](float radians) {
      return static_cast<int>(clamped(voxel_size / (range * radians), 1.0F, 32.0F));
    };
    const Vec3f around = tangent(point, beam, pixel, {1, 0, 0}, steps(RangeImage::kColumnRadians));
    const Vec3f up = tangent(point, beam, pixel, {0, 1, 0}, steps(RangeImage::kRowRadians));
    Vec3f normal = cross(up, around);
    if (!(dot(normal, normal) > 0.04F * dot(up, up) * dot(around, around))) {
      // As near to facing the sensor as the one tangent allows, if there is one.
      const Vec3f known = dot(around, around) > 0 ? around : up;
      normal = beam - known * (dot(known, beam) / greater(dot(known, known), 1e-30F));
    }
    const float length = sqrtf(dot(normal, normal));
    normal = length > 0 ? normal * (1 / length) : beam;
    normals[i] = world_from_sensor.linear(dot(normal, beam) > 0 ? normal * -1 : normal);
    return checksum_of(point, i);
  }

  VOXWELD_INLINE static Word64 checksum_of(const Vec3f& point, std::uint32_t i) {
    const auto bits = bits_as<Vec3<std::uint32_t>>(point);
    Word64 hash = (Word64{bits.x} << 32 | bits.y) * 0x9e3779b97f4a7c15ULL;
    hash = (hash ^ hash >> 29 ^ (Word64{bits.z} << 32 | i)) * 0xbf58476d1ce4e5b9ULL;
    return hash ^ hash >> 32;
  }

  /// Along the surface in one direction of the image, or zeros.
  VOXWELD_INLINE Vec3f tangent(const Vec3f& point, const Vec3f& beam, const Vec3i& pixel,
                               const Vec3i& direction, int least_steps) const {
    const Neighbour after = neighbour_of(point, pixel, direction, least_steps);
    const Neighbour before = neighbour_of(point, pixel, direction * -1, least_steps);
    if (are_in_line(after.offset, before.offset * -1)) return after.offset - before.offset;
    // At an outline or a corner. A steep step there is a gap, unless the surface goes on beyond it.
    const bool takes_after =
        after.steps != 0 &&
        (before.steps == 0 || dot(after.offset, after.offset) < dot(before.offset, before.offset));
    const auto [offset, steps] = takes_after ? after : before;
    if (steps == 0 || squared(dot(offset, beam)) < 0.99F * dot(offset, offset)) return offset;
    const Vec3i onwards = direction * (takes_after ? 1 : -1);
    const Neighbour next =
        neighbour_of(point + offset, pixel + onwards * steps, onwards, least_steps);
    return are_in_line(offset, next.offset) &&
                   dot(next.offset, next.offset) > dot(offset, offset) / 9
               ? offset
               : Vec3f{0, 0, 0};
  }

  VOXWELD_INLINE static bool are_in_line(const Vec3f& a, const Vec3f& b) {
    return dot(a, b) > 0 && squared(dot(a, b)) > 0.8F * dot(a, a) * dot(b, b);
  }

  /// Zeros if there is none.
  struct Neighbour {
    Vec3f offset;
    int steps;
  };

  VOXWELD_INLINE Neighbour neighbour_of(const Vec3f& point, const Vec3i& pixel,
                                        const Vec3i& direction, int least_steps) const {
    // The rings of a sparse sensor are 2 degrees apart.
    constexpr int kSearchSteps = 12;
    for (int step = least_steps; step < least_steps + kSearchSteps; ++step) {
      const Vec3i other = pixel + direction * step;
      if (other.y < 0 || other.y >= RangeImage::kRows) break;
      std::uint32_t found = image.at(other.x, other.y);
      // A ring's points may skip columns.
      if (found == 0 && direction.y != 0)
        found = greater(image.at(other.x - 1, other.y), image.at(other.x + 1, other.y));
      if (found != 0) return {image.points[found - 1] - point, step};
    }
    return {};
  }
};

}  // namespace voxweld
