#pragma once

#include <pcl/gpu/containers/device_array.h>
#include <pcl/memory.h>
#include <pcl/pcl_macros.h>
#include <pcl/point_cloud.h>
#include <pcl/point_types.h>

#include <Eigen/Core>
#include <memory>
#include <vector>

namespace voxweld::pcl_kinfu {
class BoxedMap;
}

namespace pcl::gpu {

/// The surface in a box that reaches from the origin to getSize(). Copies share it.
class TsdfVolume {
 public:
  using Ptr = shared_ptr<TsdfVolume>;
  using ConstPtr = shared_ptr<const TsdfVolume>;
  using PointType = PointXYZ;
  using NormalType = Normal;

  /// For clients that size a buffer by it. It limits nothing.
  enum { DEFAULT_CLOUD_BUFFER_SIZE = 10 * 1000 * 1000 };

  TsdfVolume(const Eigen::Vector3i& resolution);

  /// In metres. Throws unless the voxels are cubes, and for a change to a volume that is not empty.
  void setSize(const Eigen::Vector3f& size);
  /// Raised to 2.1 voxels if it is less. Throws for a change to a volume that is not empty.
  void setTsdfTruncDist(float distance);

  const Eigen::Vector3f& getSize() const;
  const Eigen::Vector3i& getResolution() const;
  Eigen::Vector3f getVoxelSize() const;
  float getTsdfTruncDist() const;

  /// Forgets the surface and its colours.
  void reset();

  /// Where the surface passes between voxels. The result is a view of the buffer, which grows if it
  /// is too small.
  DeviceArray<PointType> fetchCloud(DeviceArray<PointType>& cloud_buffer) const;

  /// With `connected26`, also between diagonal neighbours.
  void fetchCloudHost(PointCloud<PointType>& cloud, bool connected26 = false) const {
    // Inline, since Eigen's allocator differs with the instruction set that the client builds for.
    const std::vector<PointType> points = host_points(connected26);
    cloud.points.assign(points.begin(), points.end());
    cloud.width = static_cast<decltype(cloud.width)>(points.size());
    cloud.height = 1;
  }

  /// Unit vectors into free space, or NaN where nothing was seen.
  void fetchNormals(const DeviceArray<PointType>& cloud, DeviceArray<PointType>& normals) const;
  void fetchNormals(const DeviceArray<PointType>& cloud, DeviceArray<NormalType>& normals) const;

  /// A dense copy, const since no write would reach the volume. Voxel (x, y, z) is column x of row
  /// y + z * getResolution().y(), as a short2: 32767 times its value, and its weight.
  const DeviceArray2D<int> data() const;
  /// In the same order, from -1 to 1. Weight 0 marks a voxel that is near no surface that was seen.
  void downloadTsdf(std::vector<float>& tsdf) const;
  void downloadTsdfAndWeighs(std::vector<float>& tsdf, std::vector<short>& weights) const;

 private:
  friend class ColorVolume;
  friend class KinfuTracker;
  friend class MarchingCubes;
  friend struct RayCaster;

  std::vector<PointType> host_points(bool connected26) const;

  std::shared_ptr<voxweld::pcl_kinfu::BoxedMap> map_;
};

}  // namespace pcl::gpu
