// PCL's KinFu interface, on voxweld's engine. docs/pcl.md lists the differences.
#pragma once

#include <pcl/gpu/kinfu/color_volume.h>
#include <pcl/gpu/kinfu/pixel_rgb.h>
#include <pcl/gpu/kinfu/raycaster.h>
#include <pcl/gpu/kinfu/tsdf_volume.h>

#include <cstddef>
#include <memory>

#define KINFU_DEFAULT_RGB_FOCAL_X 525.f
#define KINFU_DEFAULT_RGB_FOCAL_Y 525.f
#define KINFU_DEFAULT_DEPTH_FOCAL_X 585.f
#define KINFU_DEFAULT_DEPTH_FOCAL_Y 585.f

namespace pcl::gpu {

/// Tracks a camera against a volume, and fuses its frames there. Poses take the camera's frame to
/// the volume's. It works on the GPU that is current when it is made.
class KinfuTracker {
 public:
  using PixelRGB = pcl::gpu::PixelRGB;
  using View = DeviceArray2D<PixelRGB>;
  using DepthMap = DeviceArray2D<unsigned short>;
  using PointType = PointXYZ;
  using NormalType = Normal;

  /// With a 3 m cube of 512^3 voxels, and a first camera at (1.5, 1.5, -0.3).
  KinfuTracker(int rows = 480, int cols = 640);
  KinfuTracker(KinfuTracker&&) noexcept;
  KinfuTracker& operator=(KinfuTracker&&) noexcept;
  ~KinfuTracker();

  int rows() const;
  int cols() const;

  /// -1 stands for the image's centre.
  void setDepthIntrinsics(float fx, float fy, float cx = -1, float cy = -1);
  void getDepthIntrinsics(float& fx, float& fy, float& cx, float& cy) const;

  /// Starts over, with an empty volume and no other pose.
  void setInitalCameraPose(const Eigen::Affine3f& pose);
  /// Readings beyond so many metres are fused, but not tracked. 0 tracks all.
  void setDepthTruncationForICP(float max_icp_distance = 0);
  /// Throws for any but PCL's defaults, 0.1 and sin(20 degrees): the tracker sets its own limits.
  void setIcpCorespFilteringParams(float distThreshold, float sineOfAngle);
  /// Every tracked frame is fused. So this warns above 0, and throws above the default.
  void setCameraMovementThreshold(float threshold = 0.001F);
  /// Begins with no colours. See ColorVolume for `max_weight`.
  void initColorIntegration(int max_weight = -1);
  /// From now on, frames are fused at the last pose.
  void disableIcp();

  /// Depth is in millimetres, and `hint` is a guess at the frame's pose. False for the first frame,
  /// which is fused at the initial pose, and for one that fits nowhere, which changes nothing.
  bool operator()(const DepthMap& depth, Eigen::Affine3f* hint = nullptr);
  /// The colours are registered with the depth.
  bool operator()(const DepthMap& depth, const View& colors);

  /// Pose 0 is the initial one, and each frame that returned true added one. Any other `time` gives
  /// the last.
  Eigen::Affine3f getCameraPose(int time = -1) const;
  std::size_t getNumberOfPoses() const;

  const TsdfVolume& volume() const;
  TsdfVolume& volume();
  /// These throw before initColorIntegration().
  const ColorVolume& colorVolume() const;
  ColorVolume& colorVolume();

  // Each of these casts rays from the last pose. Points and normals are in the volume's frame.
  void getImage(View& view) const;
  void getLastFrameCloud(DeviceArray2D<PointType>& cloud) const;
  void getLastFrameNormals(DeviceArray2D<NormalType>& normals) const;

 private:
  bool take(const DepthMap& depth, const View& colors, const Eigen::Affine3f* hint);
  const RayCaster& last_view() const;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pcl::gpu
