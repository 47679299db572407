#pragma once

#include <optional>

#include "io/scan/listing.hpp"

// Finds the calibration that lies in a scan's folder, under whatever name.
namespace voxweld::scan_io {

/// What a layout knows of its calibration.
struct LayoutCalibration {
  /// The files that the layout itself prescribes. They overrule any others.
  Paths files = {};
  /// These serve only where the folder has nothing of its own.
  std::optional<Camera> default_camera = std::nullopt;
  std::optional<double> default_scale = std::nullopt;
};

/// Whether its name says so.
bool is_calibration(const std::string& path);

/// Replaces the listing's cameras and depth scale with those that the file has.
void use_calibration_file(Listing& listing, const std::string& path);

/// Sets those of the listing's cameras and depth scale that are unset. They throw if the folder
/// has a calibration that cannot be read, and no other.
void set_calibration(Listing& listing, const Folder& folder, const LayoutCalibration& layout = {});

}  // namespace voxweld::scan_io
