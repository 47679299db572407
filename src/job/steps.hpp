#pragma once

#include <string>

#include "job/fuse.hpp"
#include "job/sizing.hpp"

// The steps of fuse() that have files of their own.
namespace voxweld::job {

inline constexpr std::size_t kSampledFrames = 8;

/// `pose` is one of those that the frames will be fused at, if they are in the source's world.
Volume new_volume(const Run& run, const io::FrameSource& source, const DepthSample& selected,
                  const std::optional<Pose>& pose);
Volume loaded_volume(const FuseOptions& options);
/// Warns or fails, with advice, where the frames fared badly.
void judge_fusion(Run& run);
/// Fails, with advice, if the map plainly cannot fit under its cap. Returns whether it may.
bool check_room(Run& run, const DepthSample& sample);
/// After a stop for memory, estimates a voxel size at which the scan fits, and says so.
void advise_voxel_size(Run& run);
/// In the format that the options ask for.
void write_trajectory(const FuseOptions& options, const io::FrameSource& source,
                      std::span<const io::PathEntry> path, const std::filesystem::path& file);
/// Gives each segment that never joined the rest files of its own, and warns of it.
void write_segments(Run& run, const io::FrameSource& source);
std::string report_json(const Run& run, const Observer& observer);

}  // namespace voxweld::job
