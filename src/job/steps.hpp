#pragma once

#include <string>

#include "job/fuse.hpp"

// The steps of fuse() that have files of their own.
namespace voxweld::job {

/// Warns or fails, with advice, where the frames fared badly.
void judge_fusion(Run& run);
/// Finds a voxel size at which the scan fits in memory, by fusing it again, and says so.
void advise_voxel_size(Run& run, const OpenSource& open, Observer& observer);
std::string report_json(const Run& run, const Observer& observer);

}  // namespace voxweld::job
