#pragma once

#include "io/scan/listing.hpp"

namespace voxweld::scan_io {

/// Adds what lies in the folder though its layout does not ask for it: calibration, colour,
/// confidences, masks and poses. People borrow a layout's form, and keep their own files beside it.
void add_companions(Listing& listing, const Folder& folder);

/// Replaces the listing's colour, confidences and masks with those that the options name.
void use_named_files(Listing& listing, const Folder& folder, const ScanOptions& options);

/// Opens the listing's video, and gives each frame its picture. Failing that, it warns.
void use_video(Listing& listing);

/// The poses that lie in a folder under a usual name, if any do.
Poses poses_in(const Folder& folder, const Listing& listing, bool takes_logs, Warnings& warnings);

}  // namespace voxweld::scan_io
