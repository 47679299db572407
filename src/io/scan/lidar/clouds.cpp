#include "io/scan/lidar/clouds.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "io/eval/ply_reader.hpp"
#include "io/scan/files.hpp"
#include "io/scan/pcd.hpp"

namespace voxweld::scan_io {
namespace {

/// KITTI has four floats a point, nuScenes five and Waymo six, all under one suffix. A wrong count
/// mixes the columns, so that the fourth, an intensity, is negative as often as the second.
Cloud decode_bin(std::string_view bytes, std::size_t least_floats) {
  for (std::size_t floats = least_floats; floats <= 6; ++floats) {
    const std::size_t point_bytes = floats * sizeof(float);
    if (bytes.size() % point_bytes != 0) continue;
    Cloud cloud(bytes.size() / point_bytes);
    double readings = 0, negative_y = 0, negative_intensity = 0;
    for (std::size_t i = 0; i < cloud.size(); ++i) {
      std::array<float, 4> values{};
      std::memcpy(values.data(), &bytes[i * point_bytes], sizeof values);
      cloud[i] = {values[0], values[1], values[2]};
      if (values[1] == 0 && values[3] >= 0) continue;
      ++readings;
      negative_y += values[1] < 0 ? 1 : 0;
      // Some mark a missing intensity with -1.
      negative_intensity += values[3] < 0 && values[3] != -1 ? 1 : 0;
    }
    if (negative_intensity <= 0.05 * readings ||
        std::abs(negative_intensity - negative_y) > 0.2 * readings)
      return cloud;
  }
  throw Error(fmt::format(
      "its {} bytes are not points of 4 to 6 floats that begin with x, y, z and an intensity",
      bytes.size()));
}

}  // namespace

Cloud read_cloud(const std::string& path) {
  std::string bytes;
  read_file(path, kMaxImageFileBytes, bytes);
  if (has_suffix(path, ".bin")) return decode_bin(bytes, has_suffix(path, ".pcd.bin") ? 5 : 4);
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
