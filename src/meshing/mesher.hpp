// Runs marching cubes' stages: count, allocate, emit.
#pragma once

#include "core/image.hpp"
#include "device/executor.hpp"
#include "meshing/marching_cubes.hpp"
#include "meshing/mesh_vertices.hpp"
#include "voxweld/error.hpp"
#include "voxweld/kit/limits.hpp"
#include "voxweld/mesh.hpp"

namespace voxweld {

/// A MeshJob whose cubes are found, with its memory.
struct FoundCubes {
  MeshJob job;
  Array<const Voxel*> voxels;
  Array<Word64> offsets;
  Array<std::int32_t> words;
};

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
    FoundCubes cubes = find_cubes(map, voxel_size, min_weight, keys);
    MeshJob& job = cubes.job;
    executor_.for_each(over_rows<FindVertices>(job));
    executor_.exclusive_sum(cubes.offsets);
    // The last row is blank, so its offsets are the totals.
    Word64 totals = 0;
    executor_.download(&totals, job.offsets + cubes.offsets.size() - 1, 1);
    executor_.end_stage("count");
    return emit(job, totals & 0xffffffff, totals >> 32, [&](auto vertex_loop) {
      executor_.for_each(over_rows<ListVertices>(job));
      // Rows differ much in their triangles, so the vertices fill a GPU while it waits for the
      // last.
      executor_.for_each(Both(over_rows<EmitTriangles>(job), vertex_loop()));
    });
  }

  /// The first stages, for the blocks with these sorted keys.
  FoundCubes find_cubes(const BlockMap& map, double voxel_size, int min_weight,
                        const Array<BlockKey>& keys) {
    const auto ranks = static_cast<std::uint32_t>(keys.size()) + 1;
    const std::size_t links = std::size_t{ranks} * kNeighbours;
    const std::size_t rows = std::size_t{ranks} * kBlockRows;
    FoundCubes cubes{{},
                     temporary<const Voxel*>(links),
                     temporary<Word64>(rows),
                     temporary<std::int32_t>(2 * rows + rows / 4 + links + ranks)};
    MeshJob& job = cubes.job;
    job.map = map;
    job.table = table_.data();
    job.blank_block = blank_block_.data();
    job.voxel_size = voxel_size;
    job.min_weight = min_weight;
    job.block_count = static_cast<std::int32_t>(keys.size());
    job.keys = keys.data();
    job.voxels = cubes.voxels.data();
    job.offsets = cubes.offsets.data();
    job.signs = cubes.words.data();
    job.edges = reinterpret_cast<std::uint32_t*>(job.signs + rows);
    job.cubes = reinterpret_cast<std::uint8_t*>(job.signs + 2 * rows);
    job.neighbours = job.signs + 2 * rows + rows / 4;
    job.numbers = job.neighbours + links;

    executor_.for_each(NumberBlocks{ranks - 1, job});
    executor_.end_stage("sort");
    executor_.for_each(
        Both(LinkNeighbours{ranks * LinkNeighbours::kLines, job}, over_rows<ReadSigns>(job)));
    executor_.for_each(over_rows<FindCubes>(job));
    return cubes;
  }

  /// The last stages. `fill(vertex_loop)` writes the job's triangles and the edges of its vertices,
  /// and then runs the loop that `vertex_loop()` gives.
  template <class Fill>
  Mesh emit(MeshJob& job, std::size_t vertices, std::size_t triangles, Fill fill) {
    if (vertices > static_cast<std::size_t>(kit::numeric_limits<std::int32_t>::max())) {
      throw Error("the mesh has more than 2^31 vertices: use larger voxels");
    }
    const auto vertex_edges = temporary<VertexEdge>(vertices);
    Mesh mesh{{}, {}, {}, temporary<Triangle>(triangles)};
    job.vertex_count = static_cast<std::int32_t>(vertices);
    job.vertex_edges = vertex_edges.data();
    job.triangles = as_vectors(mesh.triangles.data());
    // A GPU is already at work while this finds memory.
    fill([&] {
      mesh.vertices = temporary<Point>(vertices);
      mesh.normals = temporary<Point>(vertices);
      mesh.colors = temporary<Color>(job.map.has_color ? vertices : 0);
      job.vertices = as_vectors(mesh.vertices.data());
      job.normals = as_vectors(mesh.normals.data());
      job.colors = as_vectors(mesh.colors.data());
      constexpr int kLine = EmitVertices::kLineLength;
      const auto lines = static_cast<int>((vertices + kLine - 1) / kLine);
      return executor_.in_lanes(kLine, lines, EmitVertices{job});
    });
    executor_.end_stage("emit");
    return mesh;
  }

 private:
  template <class Stage>
  auto over_rows(const MeshJob& job) const {
    return executor_.in_lanes(kBlockRows, job.block_count + 1, Stage{job});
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
