#pragma once

#include "frame/ingest.hpp"
#include "map/grid.hpp"
#include "map/ledger.hpp"

namespace voxweld {

/// `counts` are the frame's ReadingCounts. Maps store the result, so changing how it is made takes
/// removal from the frames of every saved map.
Fingerprint fingerprint(const Images& images, Word64 counts, const Pose& camera_to_world,
                        const Grid& grid);
/// The same for a LiDAR's scan.
Fingerprint fingerprint(Word64 checksum, const Pose& sensor_to_world, const Grid& grid);

}  // namespace voxweld
