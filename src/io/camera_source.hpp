#pragma once

#include <memory>
#include <string_view>

#include "io/frame_source.hpp"

namespace voxweld::io {

inline constexpr std::string_view kCameraPrefix = "realsense:";

/// `device` is a serial number, a recording to play back, or empty for the first camera. Each frame
/// is the newest that the camera has, and is kept in a nameless file for a second reading.
std::unique_ptr<FrameSource> open_camera(const std::string& device, const ScanOptions& options);

}  // namespace voxweld::io
