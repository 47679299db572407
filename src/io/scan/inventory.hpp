#pragma once

#include <string>

#include "io/scan/files.hpp"
#include "voxweld/scan.hpp"

namespace voxweld::scan_io {

/// Every file of the scan in this folder: also the frames, colour, calibration and poses that
/// options leave unread. `info` gives the images' sizes.
Paths files_of_scan(const std::string& folder, const ScanInfo& info);

}  // namespace voxweld::scan_io
