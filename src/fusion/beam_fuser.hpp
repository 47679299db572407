// The stages of fusing a LiDAR scan: find the normals, request the blocks, update the voxels.
#pragma once

#include <array>

#include "fusion/beam_update.hpp"
#include "fusion/change.hpp"
#include "fusion/fingerprint.hpp"
#include "map/voxel_map.hpp"

namespace voxweld {

/// One scan, on its way into a map of that grid.
template <Executor E>
class BeamFuser {
 public:
  BeamFuser(E& executor, const Grid& grid, const PointsAtPose& scan)
      : executor_(executor),
        points_(executor.receive(scan.points, scan.memory, scan.cuda_stream)),
        normals_(executor.template temporary<Vec3f>(points_.size())) {
    const auto count = static_cast<std::uint32_t>(points_.size());
    const auto pixels = executor.template temporary<std::uint32_t>(
        BeamThinner::kSlots + RangeImage::kColumns * RangeImage::kRows);
    const auto totals = executor.template temporary<Word64>(2);
    executor.zero(pixels.data(), pixels.size());
    executor.zero(totals.data(), totals.size());
    const RangeImage image{pixels.data() + BeamThinner::kSlots, as_vectors(points_.data()),
                           scan.min_range, scan.max_range};
    const BeamThinner thinner{pixels.data(), image.points, static_cast<float>(1 / grid.voxel_size)};
    const ReadingCounts counts(Word64{count});
    const Affine3d pose = to_affine(scan.sensor_to_world);
    executor.sum(SortBeams{count, image, thinner, counts}, totals.data());
    executor.sum(FindNormals{count, image, thinner, static_cast<float>(grid.voxel_size),
                             pose.as<float>(), normals_.data()},
                 totals.data() + 1);
    executor.end_stage("normals");
    std::array<Word64, 2> sums{};
    executor.download(sums.data(), totals.data(), sums.size());
    readings = counts.unpack(sums[0]);
    beams = {count, image.points, normals_.data(), GridPose::from(pose, grid)};
    identity = fingerprint(sums[1], scan.sensor_to_world, grid);
  }

  void fuse(VoxelMap<E>& map, Change change) {
    const double truncation = map.grid.truncation / map.grid.voxel_size;
    const auto half_length = static_cast<int>(std::lround(truncation));
    const bool removes = change == Change::remove;
    const auto lists = executor_.template temporary<std::uint32_t>(
        std::size_t{beams.count} * ListColumns::most_blocks(half_length) + 1);
    const auto columns = executor_.template temporary<BeamColumn>(beams.count);
    const PassCounters pass = map.store.request([&](const BlockMap& blocks) {
      return ListColumns{beams.count,    beams,
                         half_length,    blocks,
                         !removes,       static_cast<float>(kDistanceSteps / truncation),
                         columns.data(), lists.data()};
    });
    executor_.end_stage("blocks");
    const UpdateColumns update{pass.pending, kit::Divider(beams.count), beams.pose.origin_block,
                               half_length,  map.store.view(),          columns.data(),
                               lists.data(), removes ? -1 : 1};
    if constexpr (E::kHasQuickAtomics) {
      executor_.for_each(OverPixels(static_cast<int>(beams.count),
                                    ListColumns::most_blocks(half_length),
                                    ScatterColumns{update, beams}));
      executor_.for_each(FinishColumns{pass.pending, update});
    } else {
      executor_.for_each(update);
    }
    executor_.end_stage("voxels");
    executor_.wait();
    map.store.advance_revision();
    if (removes) {
      map.ledger.remove(identity);
      map.free_unobserved(pass);
      return;
    }
    map.ledger.add(identity);
    map.note_weight(kBeamWeight * readings.readings);
    if (change == Change::add_and_carve) map.ledger.clear();
  }

  FusionResult readings;
  PlacedBeams beams{};
  Fingerprint identity = 0;

 private:
  E& executor_;
  Array<Point> points_;
  Array<Vec3f> normals_;
};

}  // namespace voxweld
