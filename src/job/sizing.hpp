#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "io/frame_source.hpp"
#include "voxweld/volume.hpp"

// The voxel size that suits a scan, and the memory that its map will take.
namespace voxweld::job {

/// A few thousand readings from frames all through a scan.
class DepthSample {
 public:
  /// Keeps the readings within the limits that `options` states.
  DepthSample(const std::vector<ScanFrame>& frames, const VolumeOptions& options);

  /// A round size that follows the pixels' footprint; none without readings.
  [[nodiscard]] std::optional<double> suitable_voxel_size() const;
  /// The same for the nearest thing in view.
  [[nodiscard]] std::optional<double> voxel_size_for_object() const;
  /// Square metres of surface that the frames show, at the least. Without `use_poses`, the most
  /// that one of them does.
  [[nodiscard]] double least_area(const VolumeOptions& options, bool use_poses) const;

 private:
  struct Reading {
    std::size_t frame;
    double depth;
    /// The width of its pixel, in metres.
    double footprint;
    /// That it stands for, facing the camera.
    double area;
    std::array<double, 3> position;
  };

  [[nodiscard]] double quantile(double Reading::*value, double share) const;

  std::vector<Reading> readings_;
};

/// From the median of its ranges.
double voxel_size_for_lidar(double range);

/// The bytes of a map that holds this much surface, at the least.
double least_map_bytes(double area, const VolumeOptions& options, bool has_color);

}  // namespace voxweld::job
