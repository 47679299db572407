#include <pcl/gpu/kinfu/raycaster.h>

#include "boxed_map.hpp"
#include "conversions.hpp"
#include "gpu.hpp"
#include "messages.hpp"

namespace pcl::gpu {

using namespace voxweld::pcl_kinfu;

namespace {

std::size_t pixels(int rows, int cols) { return static_cast<std::size_t>(rows) * cols; }

void require_run(const RayCaster::Depth& depth) {
  require<std::logic_error>(!depth.empty(), "a RayCaster has nothing to show before its run()");
}

}  // namespace

RayCaster::RayCaster(int height, int width, float fx, float fy, float cx, float cy)
    : cols(width), rows(height) {
  require_image_size(rows, cols);
  setIntrinsics(fx, fy, cx, cy);
  vertices_.create(3 * rows, cols);
  normals_.create(3 * rows, cols);
}

void RayCaster::setIntrinsics(float fx, float fy, float cx, float cy) {
  const int middle_x = cols / 2, middle_y = rows / 2;
  fx_ = fx;
  fy_ = fy;
  cx_ = cx < 0 ? middle_x : cx;
  cy_ = cy < 0 ? middle_y : cy;
}

void RayCaster::run(const TsdfVolume& volume, const Eigen::Affine3f& camera_pose) {
  BoxedMap& map = *volume.map_;
  const voxweld::Intrinsics intrinsics{fx_, fy_, cx_, cy_};
  const voxweld::Pose pose = to_pose(camera_pose);
  const voxweld::Rendering view =
      map.volume().raycast(intrinsics, cols, rows, pose, array_memory());
  depth_.create(rows, cols);
  light_ = -3 * map.size();
  run_job(FillMaps{pixels(rows, cols), view.depth.data(), as<Float3>(view.normals.data()),
                   rays_of(intrinsics, pose), map.inner_box(), Planes{vertices_}, Planes{normals_},
                   depth_});
}

void RayCaster::generateSceneView(View& view) const { generateSceneView(view, light_); }

void RayCaster::generateSceneView(View& view, const Eigen::Vector3f& light_source_pose) const {
  require_run(depth_);
  view.create(rows, cols);
  run_job(Shade{pixels(rows, cols), Planes{vertices_}, Planes{normals_},
                to_float3(light_source_pose), view});
}

void RayCaster::generateDepthImage(Depth& depth) const {
  require_run(depth_);
  depth_.copyTo(depth);
}

template <class PointType>
void convertMapToOranizedCloud(const RayCaster::MapArr& map, DeviceArray2D<PointType>& cloud) {
  require(map.rows() % 3 == 0, "a map has three planes, but this one has {} rows", map.rows());
  cloud.create(map.rows() / 3, map.cols());
  run_job(Interleave{pixels(cloud.rows(), cloud.cols()), Planes{map}, cloud,
                     sizeof(PointType) / sizeof(Float4)});
}

template void convertMapToOranizedCloud(const RayCaster::MapArr&, DeviceArray2D<PointXYZ>&);
template void convertMapToOranizedCloud(const RayCaster::MapArr&, DeviceArray2D<Normal>&);

}  // namespace pcl::gpu
