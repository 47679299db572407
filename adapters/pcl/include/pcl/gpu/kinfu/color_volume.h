#pragma once

#include <pcl/gpu/kinfu/tsdf_volume.h>

namespace pcl::gpu {

/// The colours that a TsdfVolume keeps beside its surface.
class ColorVolume {
 public:
  using Ptr = shared_ptr<ColorVolume>;
  using ConstPtr = shared_ptr<const ColorVolume>;
  using PointType = PointXYZ;

  /// Warns of a `max_weight` below getMaxWeight(), which cannot be changed.
  ColorVolume(const TsdfVolume& tsdf, int max_weight = -1);

  /// Forgets the colours, and keeps the surface.
  void reset();

  /// The length of the running mean, in frames.
  int getMaxWeight() const;

  /// A dense copy, laid out as TsdfVolume::data(). A voxel's bytes are red, green, blue and weight.
  const DeviceArray2D<int> data() const;

  /// The colour of each point's voxel, or black. Alpha is 0, as in PCL.
  void fetchColors(const DeviceArray<PointType>& cloud, DeviceArray<RGB>& colors) const;

 private:
  friend class KinfuTracker;

  std::shared_ptr<voxweld::pcl_kinfu::BoxedMap> map_;
};

}  // namespace pcl::gpu
