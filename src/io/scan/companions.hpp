#pragma once

#include "io/scan/listing.hpp"

namespace voxweld::scan_io {

/// Adds what lies in the folder though its layout does not ask for it: calibration, colour, masks
/// and poses.txt. People borrow a layout's form, and keep their own files beside it.
void add_companions(Listing& listing, const Folder& folder);

}  // namespace voxweld::scan_io
