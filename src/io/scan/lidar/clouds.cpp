#include "io/scan/lidar/clouds.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "io/eval/ply_reader.hpp"
#include "io/scan/files.hpp"
#include "io/scan/pcd.hpp"

namespace voxweld::scan_io {
namespace {

constexpr std::size_t kKittiPointBytes = 4 * sizeof(float);

/// nuScenes has the same suffix, and a fifth float for the ring.
Cloud decode_bin(std::string_view bytes, std::size_t point_bytes) {
  if (bytes.size() % point_bytes != 0) {
    throw Error(fmt::format("its {} bytes are no whole number of points of {} floats", bytes.size(),
                            point_bytes / sizeof(float)));
  }
  Cloud cloud(bytes.size() / point_bytes);
  for (std::size_t i = 0; i < cloud.size(); ++i)
    std::memcpy(cloud[i].data(), &bytes[i * point_bytes], sizeof(Point));
  return cloud;
}

}  // namespace

Cloud read_cloud(const std::string& path) {
  std::string bytes;
  read_file(path, kMaxImageFileBytes, bytes);
  if (has_suffix(path, ".bin"))
    return decode_bin(bytes, kKittiPointBytes + (has_suffix(path, ".pcd.bin") ? sizeof(float) : 0));
  Cloud cloud;
  if (has_suffix(path, ".ply")) {
    const eval::Surface surface = eval::parse_ply(bytes);
    if (!surface.is_cloud()) throw Error("it is a mesh, not a scan's points");
    for (const auto& [x, y, z] : surface.vertices)
      cloud.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
    return cloud;
  }
  Image points, color;
  std::string scratch;
  decode_pcd(bytes, points, color, scratch, PcdShape::any);
  return {points.pixels<Point>(), points.pixels<Point>() + points.size().pixels()};
}

std::vector<float> ranges_of(const Cloud& cloud) {
  std::vector<float> ranges;
  for (const auto& [x, y, z] : cloud) {
    if (const float range = std::sqrt(x * x + y * y + z * z); range > 0 && std::isfinite(range))
      ranges.push_back(range);
  }
  std::ranges::sort(ranges);
  return ranges;
}

}  // namespace voxweld::scan_io
