#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "engine/device.hpp"

namespace voxweld::engine {

/// A map's world frame, which aligns maps of another, and keeps out its poses. docs/maps.md has the
/// rules.
class World {
 public:
  /// The options are the map's, resolved.
  World(Device& device, Map& map, const Grid& grid, const VolumeOptions& options)
      : device_(device),
        map_(map),
        grid_(grid),
        max_bytes_(options.max_memory),
        is_vouched_(options.same_world) {}

  /// As Voxels::world.
  [[nodiscard]] std::uint64_t id() const { return map_.block_count() > 0 ? id_ : kGivenWorld; }

  /// Call once tracking has begun the map. A hint puts it in the caller's frame.
  void begin_tracking(bool has_hint);
  /// Call before frames are fused at the caller's poses. Throws Error if those are of another
  /// world.
  void admit(std::span<const FrameAtPose> frames);
  void admit(const PointsAtPose& scan);
  /// The same, but it also compares them with a map of given poses.
  void check(std::span<const FrameAtPose> frames);
  /// As Volume::import_voxels().
  Pose import_voxels(const Voxels& voxels);

 private:
  enum class Proof { none, no_contradiction, agreement };

  Proof owed();
  /// `fuse` adds the newcomers to an empty map.
  void judge(Proof proof, const std::function<void(Map&)>& fuse);
  [[nodiscard]] bool shares_world(const Voxels& other) const;
  Pose import_aligned(const Voxels& other);

  Device& device_;
  Map& map_;
  Grid grid_;
  std::size_t max_bytes_;
  bool is_vouched_;
  std::uint64_t id_ = kGivenWorld;
  /// What the next of the caller's poses must show.
  Proof poses_owe_ = Proof::none;
};

}  // namespace voxweld::engine
