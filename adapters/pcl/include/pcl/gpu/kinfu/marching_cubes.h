#pragma once

#include <pcl/gpu/kinfu/tsdf_volume.h>

namespace pcl::gpu {

class MarchingCubes {
 public:
  using Ptr = shared_ptr<MarchingCubes>;
  using ConstPtr = shared_ptr<const MarchingCubes>;
  using PointType = PointXYZ;

  /// The size is for clients that make a buffer by it. It limits nothing.
  enum {
    POINTS_PER_TRIANGLE = 3,
    DEFAULT_TRIANGLES_BUFFER_SIZE = 2 * 1000 * 1000 * POINTS_PER_TRIANGLE
  };

  /// Three points a triangle, clockwise as the camera saw them. The result is a view of the buffer,
  /// which grows if it is too small.
  DeviceArray<PointType> run(const TsdfVolume& tsdf, DeviceArray<PointType>& triangles_buffer);
};

}  // namespace pcl::gpu
