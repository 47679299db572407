#pragma once

#include <memory>

#include "io/frame_source.hpp"
#include "io/scan/survey.hpp"

namespace voxweld::scan_io {

/// From what list_scan() found. Scans without poses get them from KISS-ICP, in a helper.
std::unique_ptr<io::FrameSource> open_lidar(Survey survey, const ScanOptions& options);

}  // namespace voxweld::scan_io
