#include "boxed_map.hpp"

#include <algorithm>
#include <cmath>

#include "gpu.hpp"
#include "messages.hpp"

namespace voxweld::pcl_kinfu {

BoxedMap::BoxedMap(const Eigen::Vector3i& resolution)
    : device_(current_device()), resolution_(resolution) {
  constexpr int kMostVoxels = 1 << 15;
  require(resolution.minCoeff() > 0 && resolution.maxCoeff() <= kMostVoxels,
          "a volume's resolution is {}x{}x{}, but each side must be from 1 to {}", resolution.x(),
          resolution.y(), resolution.z(), kMostVoxels);
  change(size_, truncation_);
}

void BoxedMap::set_size(const Eigen::Vector3f& size) {
  require(size.allFinite() && size.minCoeff() > 0,
          "a volume's size is {:g} x {:g} x {:g}, but must be positive, in metres", size.x(),
          size.y(), size.z());
  require_cubes(size);
  change(size, truncation_);
}

void BoxedMap::set_truncation(float truncation) {
  require(std::isfinite(truncation), "the truncation distance is {:g}", truncation);
  change(size_, truncation);
}

void BoxedMap::require_cubes(const Eigen::Vector3f& size) const {
  const Eigen::Array3f voxel = size.array() / resolution_.array().cast<float>();
  require(voxel.maxCoeff() <= voxel.minCoeff() * 1.00001F,
          "voxels must be cubes, but {:g} x {:g} x {:g} m at a resolution of {}x{}x{} makes them "
          "{:g} x {:g} x {:g} m. Give setSize the resolution's proportions",
          size.x(), size.y(), size.z(), resolution_.x(), resolution_.y(), resolution_.z(),
          voxel.x(), voxel.y(), voxel.z());
}

void BoxedMap::change(const Eigen::Vector3f& size, float truncation) {
  const float voxel = (size.array() / resolution_.array().cast<float>()).maxCoeff();
  truncation = std::max(truncation, 2.1F * voxel);
  if (size == size_ && truncation == truncation_) return;
  require<std::logic_error>(empty(),
                            "the size and the truncation distance cannot change once frames are "
                            "fused. Call the volume's reset() first");
  clear();
  size_ = size;
  truncation_ = truncation;
}

Box BoxedMap::box(float margin) const {
  return {{-margin, -margin, -margin},
          {size_.x() + margin, size_.y() + margin, size_.z() + margin}};
}

// Just under half a voxel, so that rounding drops no vertex of the outermost layer.
Box BoxedMap::inner_box() const { return box(static_cast<float>(-0.49 * voxel_size())); }

void BoxedMap::clear() {
  scanner_.reset();
  volume_.reset();
  is_located_ = false;
}

Volume& BoxedMap::volume() {
  if (!volume_) {
    require_cubes(size_);
    volume_.emplace(VolumeOptions{.voxel_size = voxel_size(),
                                  .truncation = truncation_,
                                  .device = device_,
                                  .same_world = true});
  }
  return *volume_;
}

std::optional<Pose> BoxedMap::track(const Frame& frame, const std::optional<Pose>& hint,
                                    const std::optional<Pose>& start) {
  if (!scanner_) scanner_.emplace(volume());
  const TrackResult result = scanner_->track(frame, hint || is_located_ ? hint : start);
  is_located_ = is_located_ || result.camera_to_world;
  return result.camera_to_world;
}

}  // namespace voxweld::pcl_kinfu
