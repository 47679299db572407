#pragma once

#include "device/cpu/executor.hpp"
#include "fusion/update.hpp"

namespace voxweld {

/// One frame's part in one block. Each step is a short loop over the whole block, since a core
/// overlaps many of its turns, and would overlap few of one long chain.
template <class Lanes>
class BlockUpdate {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;
  static constexpr int kCount = Lanes::kCount;
  static constexpr int kPacks = kBlockVoxels / kCount;

 public:
  void read(const PlacedFrame& frame, const Vec3i& block) {
    const Image<Reading> image = frame.images.readings;
    const BlockView<Lanes> view(frame, block);
    const auto project = [&](auto place_of) {
      for (int voxel = 0; voxel < kSlabVoxels; voxel += kCount) {
        view.project(voxel, [&](int slab, Float u, Float v, Float z) {
          const int pack = (voxel + slab * kSlabVoxels) / kCount;
          u_[pack] = u, v_[pack] = v, z_[pack] = z;
          readings_[pack] = place_of(u, v, z);
        });
      }
    };
    if (view.well_inside()) {
      project([&](Float u, Float v, Float) { return place_in(image, u, v); });
      look_up(image, readings_, kPacks);
      return;
    }
    project([&](Float u, Float v, Float z) {
      const Int own = is_in_view(image, u, v, z);
      return place_in(image, own ? u : Float{}, own ? v : Float{});
    });
    look_up(image, readings_, kPacks);
    for (int i = 0; i < kPacks; ++i) readings_[i] &= is_in_view(image, u_[i], v_[i], z_[i]);
  }

  void carve(const Images& images, float truncation, Voxel* voxels, VoxelColor* colors,
             const Voxel* next) const {
    for (int i = 0; i < kPacks; ++i) {
      fetch(next, i);
      auto state = VoxelLanes<Lanes>::load(voxels + i * kCount);
      if (!fade(images, seen(i), truncation, state)) continue;
      state.store(voxels + i * kCount);
      if (colors != nullptr) clear_unobserved_color(state, colors + i * kCount);
    }
  }

  /// The job is a copy, which the stores cannot alias.
  template <bool kRemove>
  void add(const UpdateJob job, Voxel* voxels, const Voxel* next) {
    for (int i = 0; i < kPacks; ++i) {
      fetch(next, i);
      auto state = VoxelLanes<Lanes>::load(voxels + i * kCount);
      observe(job, kRemove, seen(i), state, [&](Int weight) { weights_[i] = weight; });
      state.store(voxels + i * kCount);
    }
  }

  /// After add().
  void blend(const Images images, VoxelColor* colors, const VoxelColor* next) {
    int packs[kPacks];
    int count = 0;
    for (int i = 0; i < kPacks; ++i) {
      packs[count] = i;
      count += Lanes::any(weights_[i]) ? 1 : 0;
    }
    Int pixels[kPacks];
    for (int k = 0; k < count; ++k) {
      const int i = packs[k];
      Vec3<Float> p{u_[i], v_[i], z_[i]};
      if (!images.same_pixels) {
        p = in_color_image(images, seen(i));
        weights_[i] = is_in_view(images.colors, p.x, p.y, p.z) ? weights_[i] : Int{};
      }
      const Int wanted = weights_[i] != 0;
      pixels[k] = place_in(images.colors, wanted ? p.x : Float{}, wanted ? p.y : Float{});
    }
    look_up(images.colors, pixels, count);
    for (int k = 0; k < count; ++k) {
      fetch(next, k);
      VoxelColor* const own = colors + packs[k] * kCount;
      blended(ColorLanes<Lanes>(Lanes::load(own)), pixels[k], weights_[packs[k]]).store(own);
    }
    for (int k = count; k < kPacks; ++k) fetch(next, k);
  }

 private:
  [[nodiscard]] Projection<Lanes> seen(int i) const { return {u_[i], v_[i], z_[i], readings_[i]}; }

  static Int place_in(const Image<std::int32_t>& image, Float u, Float v) {
    return Lanes::to_int(v) * static_cast<int>(image.step / 4) + Lanes::to_int(u);
  }

  /// Replaces places by their pixels, two at a time. AMD's gather instructions are slower.
  static void look_up(const Image<std::int32_t>& image, Int* packs, int count) {
    using Two [[gnu::may_alias]] = Word64;
    const auto* const pixels = reinterpret_cast<const std::uint32_t*>(image.data);
    Two* two = reinterpret_cast<Two*>(packs);
    // Hidden, or GCC keeps the packs in registers and inserts lane by lane.
    asm("" : "+r"(two), "+r"(count));
    for (const Two* const end = two + count * kCount / 2; two != end; two += kCount / 2) {
      VOXWELD_UNROLL
      for (int i = 0; i < kCount / 2; ++i)
        two[i] = pixels[two[i] & 0xffffffff] | Word64{pixels[two[i] >> 32]} << 32;
    }
  }

  /// That pack of the next block.
  template <class Record>
  VOXWELD_INLINE static void fetch(const Record* next, int pack) {
    VOXWELD_UNROLL
    for (int i = 0; i < kCount; i += 64 / sizeof(Record)) prefetch(next + pack * kCount + i);
  }

  Float u_[kPacks], v_[kPacks], z_[kPacks];
  Int readings_[kPacks];
  /// Of the readings' colours.
  Int weights_[kPacks];
};

/// Updates one block, and meanwhile fetches the block that comes next.
struct UpdateBlock {
  using Signature = void(const UpdateJob&, const Slot&, int);

  template <class Lanes>
  static void run(const UpdateJob& job, const Slot& slot, int next_block) {
    Voxel* const voxels = job.map.voxels(slot.block);
    VoxelColor* const colors = job.map.has_color ? job.map.colors(slot.block) : nullptr;
    const Voxel* const next = job.map.voxels(next_block);
    BlockUpdate<Lanes> update;
    for (std::uint32_t left = frames_of(slot); left != 0; left &= left - 1) {
      const int number = lowest_bit(left);
      const PlacedFrame& frame = job.frames[number];
      update.read(frame, block_at(slot.key));
      if ((slot.tasks & kCarveTask) != 0)
        update.carve(frame.images, job.truncation, voxels, colors, next);
      if ((slot.tasks >> number & 1) == 0) continue;
      job.remove ? update.template add<true>(job, voxels, next)
                 : update.template add<false>(job, voxels, next);
      if (colors == nullptr) continue;
      if (frame.images.colors.data != nullptr)
        update.blend(frame.images, colors, job.map.colors(next_block));
      for (int i = 0; job.remove && i < kBlockVoxels; i += Lanes::kCount)
        clear_unobserved_color(VoxelLanes<Lanes>::load(voxels + i), colors + i);
    }
  }
};

void update_voxels(CpuExecutor& executor, const UpdateJob& job);

}  // namespace voxweld
