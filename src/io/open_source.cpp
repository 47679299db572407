#include "io/camera_source.hpp"
#include "io/folder_source.hpp"
#include "io/scan/lidar/source.hpp"
#include "io/scan/survey.hpp"

namespace voxweld::io {

std::unique_ptr<FrameSource> open_source(const std::filesystem::path& input,
                                         const ScanOptions& options) {
  const std::string name = input.string();
  if (name.starts_with(kCameraPrefix)) {
    return scan_io::with_context(name == kCameraPrefix ? "realsense" : name, [&] {
      return open_camera(name.substr(kCameraPrefix.size()), options);
    });
  }
  scan_io::Survey survey = scan_io::list_scan(name, options);
  if (survey.reader.listing.is_lidar) return scan_io::open_lidar(std::move(survey), options);
  return std::make_unique<FolderSource>(std::move(survey), options);
}

}  // namespace voxweld::io
