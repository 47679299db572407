#include "engine/world.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/joined.hpp"
#include "engine/overlap.hpp"

namespace voxweld::engine {
namespace {

constexpr std::size_t kJudgedFrames = 8;
constexpr std::size_t kFirstBlocks = 1024;

bool is_tracked(std::uint64_t world) { return world > kUnknownWorld; }

[[noreturn]] void refuse(const std::string& cause) {
  throw Error(joined(
      {cause,
       ". To add a scan to a map, load the map and track the scan in it. If the two do share "
       "a world frame, set ",
       Option{"same_world"}}));
}

}  // namespace

void World::begin_tracking(bool has_hint) {
  id_ = has_hint ? kGivenWorld : std::max(map_.latest_frame(), kUnknownWorld + 1);
  // The caller has the tracker's poses, and may use them anywhere.
  poses_owe_ = has_hint ? Proof::none : Proof::no_contradiction;
}

void World::admit(std::span<const FrameAtPose> frames) {
  if (map_.block_count() == 0) {
    id_ = kGivenWorld;
    poses_owe_ = Proof::none;
  }
  if (poses_owe_ != Proof::none) judge(poses_owe_, frames);
}

void World::check(std::span<const FrameAtPose> frames) {
  if (map_.block_count() > 0) judge(std::max(poses_owe_, Proof::no_contradiction), frames);
}

void World::judge(Proof proof, std::span<const FrameAtPose> frames) {
  if (!is_vouched_) {
    const auto alone = device_.make_map({grid_, kFirstBlocks, max_bytes_});
    const std::size_t step = frames.size() / (kJudgedFrames + 1) + 1;
    for (std::size_t i = 0; i < frames.size(); i += step) {
      FrameAtPose posed = frames[i];
      posed.frame.color = {};
      alone->fuse({&posed, 1}, Change::add);
    }
    if (alone->block_count() == 0) return;
    require(proof, alone->export_voxels(), "the poses are");
  }
  poses_owe_ = Proof::none;
  if (id_ == kUnknownWorld) id_ = kGivenWorld;
}

void World::import_voxels(const Voxels& voxels) {
  const bool was_empty = map_.block_count() == 0;
  const std::uint64_t other = voxels.world;
  if (!was_empty && !voxels.blocks.empty() && !is_vouched_) {
    if (id_ == kUnknownWorld || other == kUnknownWorld) {
      require(Proof::no_contradiction, voxels, "the other map is");
    } else if (id_ != other && is_tracked(id_) && is_tracked(other)) {
      refuse("the maps were tracked apart, so each has the world frame of its own first camera");
    } else if (id_ != other) {
      require(Proof::agreement, voxels, "the other map is");
    }
  }
  map_.import_voxels(voxels);

  const bool says_more = id_ == kUnknownWorld || (id_ == kGivenWorld && is_tracked(other));
  if (voxels.blocks.empty() || !(was_empty || says_more)) return;
  id_ = other;
  poses_owe_ = other == kUnknownWorld ? Proof::no_contradiction : Proof::none;
  if (is_tracked(other)) poses_owe_ = Proof::agreement;
}

void World::require(Proof proof, const Voxels& other, const char* what) const {
  const Overlap overlap = measure_overlap(map_, other);
  if (overlap.contradicts()) {
    refuse(fmt::format(
        "{} in another world frame than the map: each has surfaces where the other saw through",
        what));
  }
  if (proof == Proof::agreement && !overlap.agrees()) {
    refuse(fmt::format(
        "{} not in the map's world frame, as far as the surfaces show: one was tracked from its "
        "own first camera, and the other has given poses",
        what));
  }
}

}  // namespace voxweld::engine
