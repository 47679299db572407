#pragma once

#include "io/scan/survey.hpp"

namespace voxweld::scan_io {

/// Every file of the scan in this folder: also the frames, colour, calibration and poses that
/// options leave unread. `info` gives the images' sizes.
Paths files_of_scan(const Survey& survey);

}  // namespace voxweld::scan_io
