#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/scan/frame_reader.hpp"
#include "voxweld/scan.hpp"

namespace voxweld::scan_io {

struct SelectedFrame {
  std::size_t position = 0;
  std::optional<Pose> pose = std::nullopt;
  /// Set if the frame is to be skipped for lack of a pose.
  Message pose_problem = {};
};

/// All that is settled before the first frame is handed out.
struct Survey {
  FrameReader reader;
  std::vector<SelectedFrame> frames;
  bool poses_have_y_up = false;
  std::optional<std::array<double, 3>> up = std::nullopt;
  /// Its own `warnings` are left empty, for open_scan() to fill from those below.
  ScanInfo info;
  Warnings warnings;
  /// For decoding.
  std::size_t threads = 1;
  bool depth_scale_is_default = false;
  bool has_metres = true;
  /// The recording's own, and a calibration that the options name.
  Paths named_files;
};

/// Finds the scan, and selects its frames.
Survey list_scan(const std::string& folder, const ScanOptions& options);
/// Settles its cameras, depth scale and poses against the options. Throws for a LiDAR's.
Survey settle_scan(Survey survey, const ScanOptions& options);

inline Survey survey_scan(const std::string& folder, const ScanOptions& options) {
  return settle_scan(list_scan(folder, options), options);
}

}  // namespace voxweld::scan_io
