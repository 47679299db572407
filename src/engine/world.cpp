#include "engine/world.hpp"

#include <algorithm>

#include "core/joined.hpp"
#include "engine/overlap.hpp"
#include "engine/registration.hpp"
#include "map/resample.hpp"

namespace voxweld::engine {
namespace {

constexpr std::size_t kJudgedFrames = 8;
constexpr std::size_t kFirstBlocks = 1024;

bool is_tracked(std::uint64_t world) { return world > kUnknownWorld; }

auto some_of(std::span<const FrameAtPose> frames) {
  return [frames](Map& map) {
    const std::size_t step = frames.size() / (kJudgedFrames + 1) + 1;
    for (std::size_t i = 0; i < frames.size(); i += step) {
      FrameAtPose posed = frames[i];
      posed.frame.color = {};
      map.fuse({&posed, 1}, Change::add);
    }
  };
}

[[noreturn]] void refuse(const char* cause) {
  throw Error(joined({cause, ". If the two do share a world frame, set ", Option{"same_world"}}));
}

}  // namespace

void World::begin_tracking(bool has_hint) {
  id_ = has_hint ? kGivenWorld : std::max(map_.latest_frame(), kUnknownWorld + 1);
  // The caller has the tracker's poses, and may use them anywhere.
  poses_owe_ = has_hint ? Proof::none : Proof::no_contradiction;
}

void World::admit(std::span<const FrameAtPose> frames) {
  if (const Proof proof = owed(); proof != Proof::none) judge(proof, some_of(frames));
}

void World::admit(const PointsAtPose& scan) {
  if (const Proof proof = owed(); proof != Proof::none)
    judge(proof, [&](Map& alone) { alone.fuse_points(scan, Change::add); });
}

void World::check(std::span<const FrameAtPose> frames) {
  if (map_.block_count() > 0) judge(std::max(poses_owe_, Proof::no_contradiction), some_of(frames));
}

World::Proof World::owed() {
  if (map_.block_count() == 0) {
    id_ = kGivenWorld;
    poses_owe_ = Proof::none;
  }
  return poses_owe_;
}

void World::judge(Proof proof, const std::function<void(Map&)>& fuse) {
  if (!is_vouched_) {
    const auto alone = device_.make_map({grid_, kFirstBlocks, max_bytes_});
    fuse(*alone);
    if (alone->block_count() == 0) return;
    const Overlap overlap = measure_overlap(map_, alone->export_voxels());
    if (overlap.contradicts()) {
      refuse(
          "the poses are in another world frame than the map: each has surfaces where the other "
          "saw through. To add the frames, track them in the map");
    }
    if (proof == Proof::agreement && !overlap.agrees()) {
      refuse(
          "the poses are not in the map's world frame, as far as the surfaces show: the map was "
          "tracked from its own first camera. To add the frames, track them in the map");
    }
  }
  poses_owe_ = Proof::none;
  if (id_ == kUnknownWorld) id_ = kGivenWorld;
}

Pose World::import_voxels(const Voxels& voxels) {
  const bool was_empty = map_.block_count() == 0;
  if (!was_empty && !voxels.blocks.empty() && !shares_world(voxels)) return import_aligned(voxels);
  map_.import_voxels(voxels);

  const std::uint64_t other = voxels.world;
  const bool says_more = id_ == kUnknownWorld || (id_ == kGivenWorld && is_tracked(other));
  if (voxels.blocks.empty() || !(was_empty || says_more)) return {};
  id_ = other;
  poses_owe_ = other == kUnknownWorld ? Proof::no_contradiction : Proof::none;
  if (is_tracked(other)) poses_owe_ = Proof::agreement;
  return {};
}

bool World::shares_world(const Voxels& other) const {
  const bool is_unknown = id_ == kUnknownWorld || other.world == kUnknownWorld;
  if (is_vouched_ || (id_ == other.world && !is_unknown)) return true;
  if (is_tracked(id_) && is_tracked(other.world)) return false;
  const Overlap overlap = measure_overlap(map_, other);
  return !overlap.contradicts() && (is_unknown || overlap.agrees());
}

Pose World::import_aligned(const Voxels& other) {
  const std::vector<Pose> motions = [&] {
    const auto alone = device_.make_map({grid_, other.blocks.size(), max_bytes_});
    alone->import_voxels(other);
    return register_maps(device_, map_, *alone);
  }();
  if (motions.size() > 1) {
    refuse(
        "the maps have different world frames, and fit each other in more than one way. Scan "
        "more of what they share");
  }
  if (!motions.empty()) {
    const Voxels moved = resample(other, motions[0]);
    if (!measure_overlap(map_, moved).contradicts()) {
      map_.import_voxels(moved);
      return motions[0];
    }
  }
  refuse(
      "the maps have different world frames, and show no place in common by which to align "
      "them. Scan from a place that one shows to a place that the other does");
}

}  // namespace voxweld::engine
