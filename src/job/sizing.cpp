#include "job/sizing.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "io/pixel_value.hpp"

namespace voxweld::job {
namespace {

constexpr int kSamplesAcross = 48;

// Rooms get one size whatever the camera, so that their maps can be merged.
constexpr double kRoomVoxel = 0.01;
constexpr double kNearestRoom = 0.6;
constexpr double kFarthestRoom = 6;
constexpr double kFarthestWall = 8;

// A voxel averages the noise of 4x4 pixels, within these shares of the depth: coarse images still
// have fine depth, and fine ones outdo their poses.
constexpr double kPixelsInAVoxel = 4;
constexpr double kFinestShare = 1.0 / 170;
constexpr double kCoarsestShare = 1.0 / 125;

// Under these, the default depth range keeps even noisy readings.
constexpr double kAlwaysFusedDepth = 4;
constexpr double kAlwaysFusedVoxels = 800;

/// The next size of 1, 2 or 5 times a power of ten.
double rounded_up(double size) {
  const double exponent = std::floor(std::log10(size));
  const double power = std::pow(10, std::abs(exponent));
  for (double digit : {1, 2, 5}) {
    // Dividing gives the same number as parsing its decimals does.
    digit = exponent < 0 ? digit / power : digit * power;
    if (digit >= size * (1 - 1e-9)) return digit;
  }
  return exponent < 0 ? 10 / power : 10 * power;
}

double voxel_size_for(double depth, double footprint) {
  const double size = std::max(footprint, std::clamp(kPixelsInAVoxel * footprint,
                                                     kFinestShare * depth, kCoarsestShare * depth));
  // About the nearest round size.
  return rounded_up(std::clamp(size / 1.45, 1e-6, 1e6));
}

}  // namespace

DepthSample::DepthSample(const std::vector<ScanFrame>& frames, const VolumeOptions& options) {
  for (std::size_t number = 0; number < frames.size(); ++number) {
    const Frame& frame = frames[number].frame;
    const Intrinsics& k = frame.intrinsics;
    const Pose pose = frames[number].camera_to_world.value_or(Pose());
    const int step = std::max(frame.depth.width / kSamplesAcross, 1);
    for (int y = step / 2; y < frame.depth.height; y += step) {
      for (int x = step / 2; x < frame.depth.width; x += step) {
        const double raw = io::pixel_value(frame.depth, x, y);
        const double z = raw / frame.depth_scale.value_or(1);
        if (raw == 65535 || !std::isfinite(z) || z <= options.min_depth ||
            (options.max_depth > 0 && z > options.max_depth) ||
            (!frame.weight.empty() && !(io::pixel_value(frame.weight, x, y) > 0))) {
          continue;
        }
        const double footprint = z / std::sqrt(k.fx * k.fy);
        readings_.push_back({number, z, footprint, std::pow(footprint * step, 2),
                             pose * std::array{(x - k.cx) / k.fx * z, (y - k.cy) / k.fy * z, z}});
      }
    }
  }
}

double DepthSample::quantile(double Reading::*value, double share) const {
  std::vector<double> values;
  values.reserve(readings_.size());
  for (const Reading& reading : readings_) values.push_back(reading.*value);
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

std::optional<double> DepthSample::suitable_voxel_size() const {
  if (readings_.empty()) return std::nullopt;
  const double depth = quantile(&Reading::depth, 0.5);
  if (depth >= kNearestRoom && depth <= kFarthestRoom &&
      quantile(&Reading::depth, 0.75) <= kFarthestWall) {
    return kRoomVoxel;
  }
  return voxel_size_for(depth, quantile(&Reading::footprint, 0.5));
}

std::optional<double> DepthSample::voxel_size_for_object() const {
  if (readings_.empty()) return std::nullopt;
  return voxel_size_for(quantile(&Reading::depth, 0.2), quantile(&Reading::footprint, 0.2));
}

double DepthSample::least_area(const VolumeOptions& options, bool use_poses) const {
  if (readings_.empty()) return 0;
  const double reach = options.max_depth > 0
                           ? options.max_depth
                           : std::max(kAlwaysFusedDepth, kAlwaysFusedVoxels * options.voxel_size);
  // Each cell of space counts with the frame that shows most of it, so overlap counts once.
  const double cell_size = quantile(&Reading::depth, 0.5) / 4;
  std::map<std::array<double, 3>, std::map<std::size_t, double>> cells;
  for (const Reading& reading : readings_) {
    if (reading.depth > reach) continue;
    std::array<double, 3> cell{};
    for (std::size_t i = 0; use_poses && i < cell.size(); ++i)
      cell[i] = std::floor(reading.position[i] / cell_size);
    cells[cell][reading.frame] += reading.area;
  }
  double area = 0;
  for (const auto& [cell, by_frame] : cells) {
    double most = 0;
    for (const auto& [frame, seen] : by_frame) most = std::max(most, seen);
    area += most;
  }
  return area;
}

double voxel_size_for_lidar(double range) { return voxel_size_for(range, kCoarsestShare * range); }

double least_map_bytes(double area, const VolumeOptions& options, bool has_color) {
  const double block = kBlockSide * options.voxel_size;
  const double layers = 1 + 2 * options.truncation.value_or(4 * options.voxel_size) / block;
  const std::size_t bytes = kBlockVoxels * (sizeof(Voxel) + (has_color ? sizeof(VoxelColor) : 0));
  return area / (block * block) * layers * static_cast<double>(bytes);
}

}  // namespace voxweld::job
