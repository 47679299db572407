// The stages of a fusion pass: ingest frames, request their blocks, update the voxels.
#pragma once

#include <array>
#include <optional>

#include "frame/intake.hpp"
#include "fusion/band.hpp"
#include "fusion/change.hpp"
#include "fusion/fingerprint.hpp"
#include "fusion/update.hpp"
#include "map/request.hpp"
#include "map/voxel_map.hpp"

namespace voxweld {

/// Serves every map of its executor.
template <Executor E>
class Fuser {
 public:
  explicit Fuser(E& executor)
      : executor_(executor),
        requester_(executor),
        frames_(executor.template allocate<PlacedFrame>(kPassFrames)),
        report_(executor.template mailbox<PassReport>()) {}

  /// Calls `before_update(images)` once for each pass, with its first frame's. That may run out of
  /// memory, and the pass then changes nothing.
  template <class BeforeUpdate>
  FusionResult fuse(VoxelMap<E>& map, std::span<const FrameAtPose> frames, Change change,
                    BeforeUpdate before_update) try {
    FusionResult total;
    while (!frames.empty()) {
      const auto pass = frames.first(change == Change::add_and_carve ? 1 : pass_size(frames));
      request_posed(map, pass, change);
      before_update(images_[0]);
      while (!update(map, change)) request_posed(map, pass, change);
      for (std::size_t number = 0; number < pass.size(); ++number) {
        const FusionResult counts =
            record(map, images_[number], report_.data()->counters.reading_counts[number],
                   pass[number].camera_to_world, change);
        total.readings += counts.readings;
        total.dropped += counts.dropped;
      }
      frames = frames.subspan(pass.size());
    }
    return total;
  } catch (const OutOfMemory&) {
    // Memory for a later frame's images can run out after an earlier one has requested blocks.
    map.store.abandon_pass();
    throw;
  }

  /// Keeps the map's ledger, for a frame that has just been fused. `counts` are its ReadingCounts.
  static FusionResult record(VoxelMap<E>& map, const Images& images, Word64 counts,
                             const Pose& camera_to_world, Change change) {
    const FusionResult result = ReadingCounts(images.readings).unpack(counts);
    if (result.readings > result.dropped) {
      const Fingerprint frame = fingerprint(images, counts, camera_to_world, map.grid);
      change == Change::remove ? map.ledger.remove(frame) : map.ledger.add(frame);
      if (change != Change::remove) map.note_weight(kFullWeight);
    }
    if (change == Change::add_and_carve && result.readings > 0) map.ledger.clear();
    return result;
  }

  /// What the ledger lists for this frame; nothing if it has no reading to fuse.
  std::optional<Fingerprint> identify(const Grid& grid, FrameAtPose posed) {
    posed.frame.color = {};
    const auto total = executor_.template temporary<Word64>(1);
    executor_.zero(total.data(), 1);
    const IngestingFrame ingest = intakes_[0].take(executor_, posed.frame);
    const Images& images = ingest.images;
    executor_.sum(over_cells(executor_, images.readings, ingest.depth), total.data());
    Word64 counts = 0;
    executor_.download(&counts, total.data(), 1);
    const FusionResult result = ReadingCounts(images.readings).unpack(counts);
    if (result.readings == result.dropped) return std::nullopt;
    return fingerprint(images, counts, posed.camera_to_world, grid);
  }

  /// Where an earlier stage leaves a frame for fuse_placed(), or one without readings.
  [[nodiscard]] PlacedFrame* placed_frame() const { return frames_.data(); }

  /// Adds that frame, whose readings these are. False if the map had to grow and fused nothing.
  [[nodiscard]] bool fuse_placed(VoxelMap<E>& map, const Image<Reading>& readings, Change change) {
    const BlockIndex carved = blocks_to_carve(map, change);
    const TraceIngested band{Band(map.grid), placed_frame(), farthest_for(map, carved)};
    requester_.run(over_cells(executor_, readings, band), {map.store.view(), 1, true},
                   VisitNewest(carved, carving(map)));
    visit_blocks(executor_, carved.without_newest(), carving(map));
    executor_.end_stage("blocks");
    return update(map, change);
  }

 private:
  /// A pass shares one trip through the voxels among its frames, but holds all of their images.
  static std::size_t pass_size(std::span<const FrameAtPose> frames) {
    constexpr std::size_t kPassPixels = std::size_t{8} << 20;
    std::size_t count = 0;
    for (std::size_t pixels = 0;
         count < frames.size() && count < kPassFrames && pixels < kPassPixels;) {
      const ImageView& depth = frames[count++].frame.depth;
      pixels += static_cast<std::size_t>(depth.width) * static_cast<std::size_t>(depth.height);
    }
    return count;
  }

  static BlockIndex blocks_to_carve(VoxelMap<E>& map, Change change) {
    return change == Change::add_and_carve ? map.index() : BlockIndex{};
  }

  /// Only the test of a chunk needs to know how far the frame sees.
  static std::uint32_t* farthest_for(const VoxelMap<E>& map, const BlockIndex& carved) {
    return carved.chunk_count > 0 ? &map.store.view().counters->farthest : nullptr;
  }

  [[nodiscard]] RequestCarving carving(const VoxelMap<E>& map) const {
    return {map.store.view(), placed_frame(), static_cast<float>(map.grid.truncation)};
  }

  void request_posed(VoxelMap<E>& map, std::span<const FrameAtPose> pass, Change change) {
    for (const FrameAtPose& posed : pass) {
      if (change != Change::remove && !posed.frame.color.empty()) map.store.add_color();
    }
    const BlockIndex carved = blocks_to_carve(map, change);
    for (int number = 0; number < std::ssize(pass); ++number) {
      const auto start = [&] {
        const IngestingFrame ingest = intakes_[number].take(executor_, pass[number].frame);
        const Images& images = images_[number] = ingest.images;
        const GridPose pose = GridPose::from(to_affine(pass[number].camera_to_world), map.grid);
        const IngestAndTrace stage{ingest.depth, Band(map.grid), PlacedFrame::from(images, pose),
                                   frames_.data() + number, farthest_for(map, carved)};
        requester_.run(over_cells(executor_, images.readings, stage),
                       {map.store.view(), 1U << number, change != Change::remove});
        ingest.start_color(executor_);
      };
      // One frame's threads mostly wait for memory, and leave room for a second frame's.
      number % 2 == 0 ? start() : executor_.aside(start);
    }
    if (pass.size() > 1) executor_.rejoin();
    visit_blocks(executor_, carved, carving(map));
    executor_.end_stage("ingest and blocks");
  }

  /// Ends the pass. On return its frames have been read, but its voxels may still be changing.
  /// False if the map had to grow: replay the pass.
  bool update(VoxelMap<E>& map, Change change) {
    const double truncation = map.grid.truncation;
    // A cube that the surface cuts has corners nearly two voxels behind it.
    const double thickness = greater(0.5, 2 * map.grid.voxel_size / truncation);
    PassReport& report = *report_.data();
    report.is_written = 0;
    update_voxels(executor_,
                  UpdateJob{map.store.view(), frames_.data(), static_cast<float>(truncation),
                            static_cast<float>(kDistanceSteps / truncation),
                            static_cast<int>(thickness * kDistanceSteps), change == Change::remove,
                            map.store.next_counters(), &report});
    executor_.end_stage("voxels");
    executor_.wait_for(report.is_written);
    const PassCounters pass = report.counters;
    if (!map.store.commit(pass)) return false;
    if (pass.pending > 0) map.store.advance_revision();
    if (change == Change::remove) map.free_unobserved(pass);
    return true;
  }

  E& executor_;
  BlockRequester<E> requester_;
  Array<PlacedFrame> frames_;
  Array<PassReport> report_;
  std::array<FrameIntake<E>, kPassFrames> intakes_;
  std::array<Images, kPassFrames> images_{};
};

}  // namespace voxweld
