#include <pcl/gpu/kinfu/marching_cubes.h>

#include "surface.hpp"

namespace pcl::gpu {

DeviceArray<PointXYZ> MarchingCubes::run(const TsdfVolume& tsdf,
                                         DeviceArray<PointXYZ>& triangles_buffer) {
  return fetch_surface(*tsdf.map_, voxweld::pcl_kinfu::Pieces::triangles, triangles_buffer);
}

}  // namespace pcl::gpu
