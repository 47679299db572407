// Gives each of a mesh's vertices its place, normal and colour.
#pragma once

#include "map/voxel_lanes.hpp"
#include "meshing/mesh_job.hpp"

namespace voxweld {

/// The direction of the edge that has this bit in a row's `edges`.
template <class Int>
VOXWELD_INLINE Vec3<Int> axis_of(Int bit) {
  const Int y = bit >> 3 & 1;
  const Int z = bit >> 4;
  return {1 - y - z, y, z};
}

/// The field around one edge in each lane.
template <class Lanes>
class EdgeCrossings {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;

 public:
  VOXWELD_INLINE EdgeCrossings(const MeshJob& job, Int row, Int bit) : job_(job), rank_(row >> 6) {
    const Vec3<Int> from{bit & 7, row & 7, row >> 3 & 7};
    const Vec3<Int> axis = axis_of(bit);
    const Vec3<Int> to = from + axis;
    const Float first = voxel_at(from).distance();
    const Float second = voxel_at(to).distance();
    // Kept off the voxel's centre, where several vertices would coincide.
    share = clamped(first / (first - second), splat<Float>(1e-3F), splat<Float>(1 - 1e-3F));

    const Vec3<Float> slope = gradient(from, first) * (1.0F - share) + gradient(to, second) * share;
    const Vec3<Float> along_edge = each(axis, Lanes::to_float) * (second - first);
    const auto sloped = dot(slope, slope) > 0.0F;
    normal = normalized<Lanes>(Vec3<Float>{sloped ? slope.x : along_edge.x,
                                           sloped ? slope.y : along_edge.y,
                                           sloped ? slope.z : along_edge.z});
  }

  Float share{};  ///< Of the way along the edge, to the surface.
  Vec3<Float> normal{};

 private:
  VOXWELD_INLINE VoxelLanes<Lanes> voxel_at(const Vec3<Int>& voxel) const {
    const Int link = link_to(rank_, voxel);
    const Int index = index_in_block(voxel);
    return VoxelLanes<Lanes>::from(Lanes::load_each(
        [&](int i) { return job_.voxels[Lanes::lane(link, i)] + Lanes::lane(index, i); }));
  }

  /// Central differences, or one-sided ones beside an unobserved voxel.
  VOXWELD_INLINE Vec3<Float> gradient(const Vec3<Int>& voxel, Float distance) const {
    return {slope_along({1, 0, 0}, voxel, distance), slope_along({0, 1, 0}, voxel, distance),
            slope_along({0, 0, 1}, voxel, distance)};
  }

  VOXWELD_INLINE Float slope_along(const Vec3i& step, const Vec3<Int>& voxel,
                                   Float distance) const {
    const auto distance_if_observed = [&](const VoxelLanes<Lanes>& other) {
      return other.weight > 0 ? other.quick_distance() : distance;
    };
    const VoxelLanes<Lanes> before = voxel_at(voxel - splat<Int>(step));
    const VoxelLanes<Lanes> after = voxel_at(voxel + splat<Int>(step));
    const Float rise = distance_if_observed(after) - distance_if_observed(before);
    return ((before.weight > 0) & (after.weight > 0)) ? 0.5F * rise : rise;
  }

  const MeshJob& job_;
  Int rank_;
};

struct EmitVertices {
  /// The vertices are taken as lines of this many, which keeps every loop's index small.
  static constexpr int kLineLength = 64;
  MeshJob job;

  template <class Lanes>
  VOXWELD_INLINE void run(int left, int line) const {
    const int first = line * kLineLength + left;
    const int count = lesser(job.vertex_count - first, Lanes::kCount);
    if (count <= 0) return;
    const auto [row, bit] =
        Lanes::load_each([&](int i) { return job.vertex_edges + first + lesser(i, count - 1); });
    const EdgeCrossings<Lanes> crossings(job, row, bit);
    for (int i = 0; i < count; ++i) {
      place(first + i, Lanes::lane(crossings.share, i));
      job.normals[first + i] =
          each(crossings.normal, [&](auto part) { return Lanes::lane(part, i); });
    }
  }

 private:
  VOXWELD_INLINE void place(int vertex, float share) const {
    const auto [row, bit] = job.vertex_edges[vertex];
    const int rank = row >> 6;
    const Vec3i from{bit & 7, row & 7, row >> 3 & 7};
    const Vec3i axis = axis_of(bit);
    const Vec3d position = (block_at(job.keys[rank]) * kBlockSide + from).as<double>() +
                           (axis.as<float>() * share + Vec3f{0.5F, 0.5F, 0.5F}).as<double>();
    job.vertices[vertex] = (position * job.voxel_size).as<float>();
    if (job.colors != nullptr) job.colors[vertex] = color(rank, from, from + axis, share);
  }

  VOXWELD_INLINE Vec3<std::uint8_t> color(int rank, const Vec3i& from, const Vec3i& to,
                                          float share) const {
    constexpr std::uint8_t kUnseenGrey = 128;
    const VoxelColor a = job.map.colors(job.numbers[rank])[index_in_block(from)];
    const int next_rank = job.neighbours[link_to(rank, to)];
    const VoxelColor b = job.map.colors(job.numbers[next_rank])[index_in_block(to)];
    if (a.weight == 0 && b.weight == 0) return {kUnseenGrey, kUnseenGrey, kUnseenGrey};
    const float b_share = a.weight == 0 ? 1 : b.weight == 0 ? 0 : share;
    const auto mix = [&](float own, float other) {
      return static_cast<std::uint8_t>(
          lesser((own + (other - own) * b_share) / 256 + 0.5F, 255.0F));
    };
    return {mix(a.red, b.red), mix(a.green, b.green), mix(a.blue, b.blue)};
  }
};

}  // namespace voxweld
