// PCL's library has these two, but no header does: clients declare them.
#include <pcl/gpu/kinfu/raycaster.h>

#include <algorithm>
#include <cmath>

#include "conversions.hpp"
#include "gpu.hpp"
#include "messages.hpp"

namespace pcl::gpu {

using namespace voxweld::pcl_kinfu;

void paint3DView(const RayCaster::View& colors, RayCaster::View& view, float colors_weight) {
  require(colors.rows() == view.rows() && colors.cols() == view.cols(),
          "paint3DView got colours of {}x{} for a view of {}x{}", colors.cols(), colors.rows(),
          view.cols(), view.rows());
  require(!std::isnan(colors_weight), "paint3DView got a weight of NaN");
  run_job(Tint{static_cast<std::size_t>(view.rows()) * view.cols(), colors,
               std::clamp(colors_weight, 0.0F, 1.0F), view});
}

void mergePointNormal(const DeviceArray<PointXYZ>& cloud, const DeviceArray<Normal>& normals,
                      DeviceArray<PointNormal>& output) {
  static_assert(sizeof(PointNormal) == 3 * sizeof(Float4));
  output.create(std::min(cloud.size(), normals.size()));
  run_job(JoinNormals{output.size(), as<const Float4>(cloud.ptr()), as<const Float4>(normals.ptr()),
                      as<Float4>(output.ptr())});
}

}  // namespace pcl::gpu
