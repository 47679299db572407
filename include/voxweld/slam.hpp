#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "voxweld/scanner.hpp"

namespace voxweld {

struct SlamOptions {
  /// The most bytes of compressed frames that stay in memory.
  std::size_t frame_memory = std::size_t{1} << 30;
  /// The rest go to a nameless file here. By default the system's folder for temporary files.
  std::filesystem::path spill_folder = {};
};

/// Frames that were tracked, but never met the rest. They have a world of their own.
struct Segment {
  Volume volume;
  /// As Slam::poses().
  std::vector<std::optional<Pose>> poses;
};

/// Tracks a live camera like a Scanner, and also closes loops: it keeps every frame, and moves
/// those in the map whose poses have been corrected. Calls from several threads take turns.
class Slam {
 public:
  /// Shares the volume's map, which can be read at any time. Nothing else may change it until
  /// finish(). If it holds a map already, the frames join that once they show a place in it.
  explicit Slam(Volume& volume, const SlamOptions& options = {});
  Slam(Slam&&) noexcept;
  Slam& operator=(Slam&&) noexcept;
  ~Slam();

  /// A frame that is `lost` may still get a pose later. `odometry` is the frame's pose by a phone
  /// or a robot, which every frame has or none has; in an empty volume the path is then in its
  /// world. A frame that is refused is not counted. The one that meets OutOfMemory is, and is the
  /// last.
  TrackResult track(const Frame& frame, const std::optional<Pose>& odometry = std::nullopt);

  /// The best estimate so far of every frame's camera-to-world pose, in the order of tracking.
  [[nodiscard]] std::vector<std::optional<Pose>> poses() const;

  /// Ends the scan: solves for all poses, and fuses the frames anew at those, without what moved.
  /// Returns the segments that are not in the volume, the largest first. After OutOfMemory the
  /// scan has ended too, with all of its poses, and the frames that fitted under the cap.
  std::vector<Segment> finish();

  [[nodiscard]] Volume& volume() const;

 private:
  struct State;
  struct Deleter {
    void operator()(State* state) const;
  };
  std::unique_ptr<State, Deleter> state_;
};

}  // namespace voxweld
