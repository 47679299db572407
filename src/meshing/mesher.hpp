// Runs marching cubes' stages: count, allocate, emit.
#pragma once

#include "core/image.hpp"
#include "device/executor.hpp"
#include "meshing/marching_cubes.hpp"
#include "meshing/mesh_vertices.hpp"
#include "meshing/neighbourhood.hpp"
#include "voxweld/error.hpp"
#include "voxweld/kit/limits.hpp"
#include "voxweld/mesh.hpp"

namespace voxweld {

/// From the last of a MeshJob's offsets.
inline std::uint32_t checked_vertex_count(Word64 totals) {
  const auto count = static_cast<std::uint32_t>(totals);
  if (count > static_cast<std::uint32_t>(kit::numeric_limits<std::int32_t>::max())) {
    throw Error("the mesh has more than 2^31 vertices: use larger voxels");
  }
  return count;
}

template <Executor E>
class Mesher {
 public:
  explicit Mesher(E& executor)
      : executor_(executor),
        table_(executor.template allocate<CubeTable>(1)),
        blank_block_(executor.template allocate<Voxel>(kBlockVoxels)) {
    static constexpr CubeTable kTable = make_cube_table();
    executor.upload(table_.data(), &kTable, 1);
  }

  /// The whole mesh, in the executor's memory. `min_weight` is at least 1.
  Mesh extract(const BlockMap& map, double voxel_size, int min_weight) {
    // Block numbers depend on timing, so the keys set the order.
    const auto keys = temporary<BlockKey>(static_cast<std::size_t>(map.count));
    executor_.sort(map.keys, keys);
    return extract(map, voxel_size, min_weight, keys, nullptr, [](const MeshJob&, std::size_t) {});
  }

  /// Calls `take(job, count)` with those of its triangles whose cubes begin in the listed blocks.
  template <class Take>
  void extract(const BlockMap& map, double voxel_size, int min_weight, const Neighbourhood& around,
               Take take) {
    const auto keys = executor_.receive(std::span(around.keys), Memory::host, nullptr);
    const auto is_listed = executor_.receive(std::span(around.is_listed), Memory::host, nullptr);
    extract(map, voxel_size, min_weight, keys, is_listed.data(), take);
  }

 private:
  template <class Take>
  Mesh extract(const BlockMap& map, double voxel_size, int min_weight, const Array<BlockKey>& keys,
               const std::uint8_t* is_meshed, Take take) {
    const auto ranks = static_cast<std::uint32_t>(keys.size()) + 1;
    const std::uint32_t rows = ranks * kBlockRows;
    const auto voxels = temporary<const Voxel*>(std::size_t{ranks} * kNeighbours);
    const auto links = temporary<std::int32_t>(std::size_t{ranks} * (kNeighbours + 1));
    const auto signs = temporary<std::int32_t>(rows);
    const auto cubes = temporary<std::uint8_t>(rows);
    const auto edges = temporary<std::uint32_t>(rows);
    // The last row is blank, so its offsets are the totals.
    const auto offsets = temporary<Word64>(rows);
    MeshJob job{};
    job.map = map;
    job.table = table_.data();
    job.blank_block = blank_block_.data();
    job.voxel_size = voxel_size;
    job.min_weight = min_weight;
    job.block_count = static_cast<std::int32_t>(keys.size());
    job.is_meshed = is_meshed;
    job.keys = keys.data();
    job.voxels = voxels.data();
    job.numbers = links.data();
    job.neighbours = links.data() + ranks;
    job.signs = signs.data();
    job.cubes = cubes.data();
    job.edges = edges.data();
    job.offsets = offsets.data();

    const auto over_rows = [&](const auto& stage) {
      return executor_.in_lanes(kBlockRows, static_cast<int>(ranks), stage);
    };
    executor_.for_each(NumberBlocks{ranks - 1, job});
    executor_.end_stage("sort");
    executor_.for_each(
        Both(LinkNeighbours{ranks * LinkNeighbours::kLines, job}, over_rows(ReadSigns{job})));
    executor_.for_each(over_rows(FindCubes{job}));
    executor_.for_each(over_rows(FindVertices{job}));
    const Word64 totals = executor_.exclusive_sum(offsets);
    executor_.end_stage("count");
    const std::uint32_t vertex_count = checked_vertex_count(totals);

    Mesh mesh{temporary<Point>(vertex_count), temporary<Point>(vertex_count),
              temporary<Color>(map.has_color ? vertex_count : 0),
              temporary<Triangle>(totals >> 32)};
    const auto vertex_edges = temporary<VertexEdge>(vertex_count);
    job.vertex_count = static_cast<std::int32_t>(vertex_count);
    job.vertex_edges = vertex_edges.data();
    job.vertices = as_vectors(mesh.vertices.data());
    job.normals = as_vectors(mesh.normals.data());
    job.colors = as_vectors(mesh.colors.data());
    job.triangles = as_vectors(mesh.triangles.data());
    executor_.for_each(over_rows(EmitRows{job}));
    constexpr int kLine = EmitVertices::kLineLength;
    const auto lines = static_cast<int>((vertex_count + kLine - 1) / kLine);
    executor_.for_each(executor_.in_lanes(kLine, lines, EmitVertices{job}));
    executor_.end_stage("emit");
    take(job, mesh.triangles.size());
    return mesh;
  }

  template <class T>
  Array<T> temporary(std::size_t count) {
    return executor_.template temporary<T>(count);
  }

  E& executor_;
  Array<CubeTable> table_;
  Array<Voxel> blank_block_;
};

}  // namespace voxweld
