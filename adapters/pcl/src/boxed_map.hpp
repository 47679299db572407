#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>
#include <voxweld/scanner.hpp>
#include <voxweld/volume.hpp>

#include "jobs.hpp"

namespace voxweld::pcl_kinfu {

/// The engine's map, which has no bounds, with the box that PCL's has. Voxel (x, y, z) is the same
/// in both.
class BoxedMap {
 public:
  explicit BoxedMap(const Eigen::Vector3i& resolution);

  void set_size(const Eigen::Vector3f& size);
  void set_truncation(float truncation);

  [[nodiscard]] const Eigen::Vector3i& resolution() const { return resolution_; }
  [[nodiscard]] const Eigen::Vector3f& size() const { return size_; }
  [[nodiscard]] float truncation() const { return truncation_; }
  [[nodiscard]] double voxel_size() const { return double{size_.x()} / resolution_.x(); }
  /// The box, grown by so many metres on each side.
  [[nodiscard]] Box box(float margin = 0) const;
  /// The part between the outermost voxels' centres, which is all that can hold a surface.
  [[nodiscard]] Box inner_box() const;

  [[nodiscard]] bool empty() const { return !volume_ || volume_->block_count() == 0; }
  void clear();

  /// Made on first use, since clients set its sizes one by one.
  Volume& volume();

  /// As Scanner::track(). A new scanner would have to search the map, so `start` is its hint.
  std::optional<Pose> track(const Frame& frame, const std::optional<Pose>& hint,
                            const std::optional<Pose>& start);

 private:
  void require_cubes(const Eigen::Vector3f& size) const;
  void change(const Eigen::Vector3f& size, float truncation);

  std::string device_;
  Eigen::Vector3i resolution_;
  Eigen::Vector3f size_ = Eigen::Vector3f::Constant(3);
  float truncation_ = 0.03F;
  std::optional<Volume> volume_;
  std::optional<Scanner> scanner_;
  bool is_located_ = false;
};

}  // namespace voxweld::pcl_kinfu
