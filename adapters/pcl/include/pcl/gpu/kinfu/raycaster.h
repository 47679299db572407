#pragma once

#include <pcl/gpu/kinfu/pixel_rgb.h>
#include <pcl/gpu/kinfu/tsdf_volume.h>

#include <Eigen/Geometry>

namespace pcl::gpu {

/// Shows a volume from any pose.
struct RayCaster {
  using Ptr = shared_ptr<RayCaster>;
  using ConstPtr = shared_ptr<const RayCaster>;
  /// An image's x, then its y, then its z, in three times its rows. NaN where there is no surface.
  using MapArr = DeviceArray2D<float>;
  using View = DeviceArray2D<PixelRGB>;
  using Depth = DeviceArray2D<unsigned short>;

  const int cols, rows;

  /// A negative `cx` or `cy` stands for half the image's side.
  RayCaster(int height = 480, int width = 640, float fx = 525, float fy = 525, float cx = -1,
            float cy = -1);
  void setIntrinsics(float fx = 525, float fy = 525, float cx = -1, float cy = -1);

  /// The pose takes the camera's frame to the volume's. The three generators throw before it.
  void run(const TsdfVolume& volume, const Eigen::Affine3f& camera_pose);

  /// Grey on black, lit by default from -3 times the volume's size.
  void generateSceneView(View& view) const;
  void generateSceneView(View& view, const Eigen::Vector3f& light_source_pose) const;
  /// In millimetres, or 0.
  void generateDepthImage(Depth& depth) const;

  /// In the volume's frame. The next run() overwrites both.
  MapArr getVertexMap() const { return vertices_; }
  MapArr getNormalMap() const { return normals_; }

 private:
  friend class KinfuTracker;

  float fx_ = 0, fy_ = 0, cx_ = 0, cy_ = 0;
  MapArr vertices_, normals_;
  /// Empty until the first run().
  Depth depth_;
  Eigen::Vector3f light_ = Eigen::Vector3f::Zero();
};

/// For PointXYZ and Normal.
template <class PointType>
void convertMapToOranizedCloud(const RayCaster::MapArr& map, DeviceArray2D<PointType>& cloud);

}  // namespace pcl::gpu
