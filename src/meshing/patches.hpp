// The patches of the mesh that a map's changes have touched.
#pragma once

#include <algorithm>
#include <memory>

#include "map/voxel_map.hpp"
#include "meshing/mesher.hpp"
#include "meshing/patch_vertices.hpp"
#include "voxweld/planning.hpp"

namespace voxweld {

/// Sorted keys of the patches whose triangles may depend on these changes.
std::vector<BlockKey> patches_touched(const Changes& changes);
/// Every block of each patch, in turn.
std::vector<BlockKey> blocks_of_patches(std::span<const BlockKey> patches);
BlockKey patch_of(BlockKey block);

struct ListedBlock {
  const BlockKey* keys;

  VOXWELD_INLINE int operator()(const BlockMap& map, std::uint32_t i) const {
    return map.find(block_at(keys[i]));
  }
};

template <Executor E>
class Patcher {
 public:
  Patcher(E& executor, Mesher<E>& mesher) : executor_(executor), mesher_(mesher) {}

  MeshUpdates updates(VoxelMap<E>& map, Revision since, int min_weight, Memory memory) {
    const Changes changes = map.changes_since(since);
    MeshUpdates updates{changes.revision, changes.starts_over || since == 0, {}, {}};
    const std::vector<BlockKey> patches = patches_touched(changes);
    if (patches.empty()) return updates;
    const std::vector<BlockKey> blocks = existing_blocks(map.store.view(), patches);
    std::vector<Word64> offsets(blocks.size() + 1);
    const Mesh all = blocks.empty() ? Mesh() : mesh(map, blocks, min_weight, memory, offsets);

    std::size_t next = 0;
    int with_blocks = 0;
    for (const BlockKey patch : patches) {
      const Word64 first = offsets[next];
      const int number = with_blocks;
      if (next < blocks.size() && patch_of(blocks[next]) == patch) ++with_blocks;
      while (next < blocks.size() && patch_of(blocks[next]) == patch) ++next;
      const Word64 size = offsets[next] - first;
      const Vec3i place = block_at(patch);
      const PatchKey key{place.x, place.y, place.z};
      const auto by_vertex = [&](const auto& values) {
        return part(values, patch_start(first & 0xffffffff, number), size & 0xffffffff);
      };
      if (size != 0) {
        updates.changed.push_back(
            {key,
             {by_vertex(all.vertices), by_vertex(all.normals), by_vertex(all.colors),
              part(all.triangles, patch_start(first >> 32, number), size >> 32)}});
      } else if (!updates.starts_over) {
        updates.removed.push_back(key);
      }
    }
    return updates;
  }

 private:
  /// By patch.
  std::vector<BlockKey> existing_blocks(const BlockMap& map, std::span<const BlockKey> patches) {
    const std::vector<BlockKey> wanted = blocks_of_patches(patches);
    const auto own = executor_.receive(std::span(wanted), Memory::host, nullptr);
    std::vector<BlockKey> keys;
    for (const NumberedBlock& block :
         select_blocks(executor_, map, own.size(), ListedBlock{own.data()}))
      keys.push_back(block.key);
    std::ranges::sort(keys, {}, [](BlockKey key) { return std::pair(patch_of(key), key); });
    return keys;
  }

  /// The blocks' meshes, one after another. Sets `offsets` to where each begins.
  Mesh mesh(const VoxelMap<E>& map, const std::vector<BlockKey>& blocks, int min_weight,
            Memory memory, std::vector<Word64>& offsets) {
    const Neighbourhood around(blocks);
    std::vector<PatchBlock> listed;
    for (int i = 0, first = 0, patch = 0; i < std::ssize(blocks); ++i) {
      if (patch_of(blocks[i]) != patch_of(blocks[first])) {
        first = i;
        ++patch;
      }
      const auto rank = std::ranges::lower_bound(around.keys, blocks[i]) - around.keys.begin();
      listed.push_back({static_cast<std::int32_t>(rank), first, patch});
    }
    Mesh all;
    mesher_.extract(map.store.view(), map.grid.voxel_size, min_weight, around,
                    [&](const MeshJob& job, std::size_t triangles) {
                      all = split(job, triangles, listed, offsets);
                    });
    return {executor_.deliver(all.vertices, memory), executor_.deliver(all.normals, memory),
            executor_.deliver(all.colors, memory), executor_.deliver(all.triangles, memory)};
  }

  Mesh split(const MeshJob& job, std::size_t triangles, std::span<const PatchBlock> listed,
             std::vector<Word64>& offsets) {
    const auto count = static_cast<std::uint32_t>(listed.size());
    const auto blocks = executor_.receive(listed, Memory::host, nullptr);
    const auto corners = executor_.template temporary<BlockCorners>(triangles);
    const auto sums = executor_.template temporary<Word64>(offsets.size());
    executor_.for_each(
        NumberPatchVertices{count + 1, job, blocks.data(), corners.data(), sums.data()});
    const Word64 totals = executor_.exclusive_sum(sums);
    const int patches = listed.back().patch + 1;
    const std::size_t vertices = patch_start(checked_vertex_count(totals), patches);
    Mesh all{executor_.template temporary<Point>(vertices),
             executor_.template temporary<Point>(vertices),
             executor_.template temporary<Color>(job.map.has_color ? vertices : 0),
             executor_.template temporary<Triangle>(patch_start(totals >> 32, patches))};
    executor_.for_each(EmitPatches{count, job, blocks.data(), corners.data(), sums.data(),
                                   as_vectors(all.vertices.data()), as_vectors(all.normals.data()),
                                   job.map.has_color ? as_vectors(all.colors.data()) : nullptr,
                                   as_vectors(all.triangles.data())});
    executor_.end_stage("patches");
    executor_.download(offsets.data(), sums.data(), offsets.size());
    return all;
  }

  /// On the host a copy, so that a patch that is kept does not keep its whole update.
  template <class T>
  static Array<T> part(const Array<T>& all, std::size_t first, std::size_t size) {
    if (all.empty()) return {};
    if (all.memory() == Memory::host)
      return std::vector<T>(all.data() + first, all.data() + first + size);
    return {{std::make_shared<Array<T>>(all), all.data() + first}, size, all.memory()};
  }

  E& executor_;
  Mesher<E>& mesher_;
};

}  // namespace voxweld
