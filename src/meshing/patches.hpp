// Runs the stages that mesh the patches which a map's changes have touched.
#pragma once

#include <algorithm>
#include <memory>

#include "map/voxel_map.hpp"
#include "meshing/mesher.hpp"
#include "meshing/patch_lines.hpp"
#include "voxweld/planning.hpp"

namespace voxweld {

template <Executor E>
class Patcher {
 public:
  Patcher(E& executor, Mesher<E>& mesher) : executor_(executor), mesher_(mesher) {}

  MeshUpdates updates(VoxelMap<E>& map, Revision since, int min_weight, Memory memory) {
    const std::optional<std::vector<BlockKey>> erased = map.erased_since(since);
    MeshUpdates updates{map.store.revision(), !erased || since == 0, {}, {}};
    const std::vector<BlockKey> patches = updates.starts_over
                                              ? touched(map.store.view(), 0, {})
                                              : touched(map.store.view(), since, *erased);
    if (patches.empty()) return updates;
    std::vector<Word64> offsets(patches.size() + 1);
    const Mesh own = mesh(map, patches, min_weight, offsets);
    const auto all = std::make_shared<Mesh>(
        Mesh{executor_.deliver(own.vertices, memory), executor_.deliver(own.normals, memory),
             executor_.deliver(own.colors, memory), executor_.deliver(own.triangles, memory)});

    updates.changed.reserve(patches.size());
    for (std::size_t i = 0; i < patches.size(); ++i) {
      const Word64 size = offsets[i + 1] - offsets[i];
      const Vec3i place = block_at(patches[i]);
      const PatchKey key{place.x, place.y, place.z};
      const auto by_vertex = [&](const auto& values) {
        return part(all, values, patch_start(offsets[i] & 0xffffffff, i), size & 0xffffffff);
      };
      if (size != 0) {
        updates.changed.push_back(
            {key,
             {by_vertex(all->vertices), by_vertex(all->normals), by_vertex(all->colors),
              part(all, all->triangles, patch_start(offsets[i] >> 32, i), size >> 32)}});
      } else if (!updates.starts_over) {
        updates.removed.push_back(key);
      }
    }
    executor_.wait();
    return updates;
  }

 private:
  /// Sorted.
  std::vector<BlockKey> touched(const BlockMap& map, Revision since,
                                std::span<const BlockKey> erased) {
    const auto own_erased = executor_.receive(erased, Memory::host, nullptr);
    const auto blocks = static_cast<std::uint32_t>(map.count + erased.size());
    for (std::uint32_t size = 2048;; size *= 8) {
      const auto slots = temporary<BlockKey>(size + 1);
      executor_.zero(slots.data(), slots.size());
      executor_.for_each(
          TouchPatches{blocks, map, since, own_erased.data(), slots.data(), size - 1});
      std::vector<BlockKey> patches(slots.size());
      executor_.download(patches.data(), slots.data(), slots.size());
      if (patches.back() != 0) continue;
      std::erase(patches, 0);
      std::ranges::sort(patches);
      return patches;
    }
  }

  /// Starts the patches' meshes, one after another. Sets `offsets` to the counts before each.
  Mesh mesh(const VoxelMap<E>& map, std::span<const BlockKey> patches, int min_weight,
            std::vector<Word64>& offsets) {
    const auto own_patches = executor_.receive(patches, Memory::host, nullptr);
    const auto [members, keys] = gather(map.store.view(), own_patches);
    if (members.empty()) return {};
    const auto count = static_cast<int>(members.size());
    const auto cubes = mesher_.find_cubes(map.store.view(), map.grid.voxel_size, min_weight, keys);
    const auto ranks = temporary<std::int32_t>(members.size());
    const auto edges = temporary<std::uint32_t>(members.size() * kBlockLines);
    const auto line_offsets = temporary<Word64>(edges.size() + 1);
    const auto patch_offsets = temporary<Word64>(offsets.size());
    PatchJob job{cubes.job,    own_patches.data(), members.data(),      count,
                 ranks.data(), edges.data(),       line_offsets.data(), patch_offsets.data()};
    executor_.for_each(RankMembers{static_cast<std::uint32_t>(count), job});
    executor_.for_each(OverPixels(kBlockLines, count, CountLines{job}));
    executor_.exclusive_sum(line_offsets);
    executor_.for_each(FindPatchOffsets{static_cast<std::uint32_t>(offsets.size()), job});
    executor_.download(offsets.data(), patch_offsets.data(), offsets.size());
    executor_.end_stage("count");
    return mesher_.emit(job.mesh, patch_start(offsets.back() & 0xffffffff, patches.size()),
                        patch_start(offsets.back() >> 32, patches.size()), [&](auto vertex_loop) {
                          // The gaps between the patches get vertices too, which nothing uses.
                          executor_.zero(job.mesh.vertex_edges, job.mesh.vertex_count);
                          executor_.for_each(OverPixels(kBlockLines, count, EmitLines{job}));
                          executor_.for_each(vertex_loop());
                        });
  }

  /// GatherPatches' lists, sorted.
  std::pair<Array<PatchMember>, Array<BlockKey>> gather(const BlockMap& map,
                                                        const Array<BlockKey>& patches) {
    const auto blocks = static_cast<std::size_t>(map.count);
    const std::size_t most = std::min(blocks, GatherPatches::kPlaces * patches.size());
    const auto counts = temporary<std::uint32_t>(2 + blocks);
    const auto lists = temporary<Word64>(2 * most);
    executor_.zero(counts.data(), counts.size());
    // In parts, whose loops' indices fit.
    for (std::size_t first = 0; first < patches.size(); first += kPatchesAtOnce) {
      const auto some = static_cast<int>(std::min(kPatchesAtOnce, patches.size() - first));
      executor_.for_each(
          OverPixels(GatherPatches::kPlaces, some,
                     GatherPatches{map, patches.data(), static_cast<int>(first), counts.data(),
                                   lists.data(), lists.data() + most}));
    }
    std::uint32_t sizes[2]{};
    executor_.download(sizes, counts.data(), 2);
    const std::pair sorted(temporary<PatchMember>(sizes[0]), temporary<BlockKey>(sizes[1]));
    executor_.sort(lists.data(), sorted.first);
    executor_.sort(lists.data() + most, sorted.second);
    return sorted;
  }

  /// On the host a copy, so that a patch that is kept does not keep its whole update.
  template <class T>
  static Array<T> part(const std::shared_ptr<Mesh>& owner, const Array<T>& all, std::size_t first,
                       std::size_t size) {
    if (all.empty()) return {};
    if (all.memory() == Memory::host)
      return std::vector<T>(all.data() + first, all.data() + first + size);
    return {{owner, all.data() + first}, size, all.memory()};
  }

  template <class T>
  Array<T> temporary(std::size_t count) {
    return executor_.template temporary<T>(count);
  }

  static constexpr std::size_t kPatchesAtOnce = std::size_t{1} << 20;

  E& executor_;
  Mesher<E>& mesher_;
};

}  // namespace voxweld
