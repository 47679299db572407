#include <gmock/gmock.h>
#include <pcl/gpu/kinfu/kinfu.h>
#include <pcl/gpu/kinfu/marching_cubes.h>

#include <cmath>

#include "kit/gpu_fixture.hpp"
#include "simulate/simulate.hpp"

// No header of PCL's declares these, so its clients do.
namespace pcl::gpu {
void paint3DView(const KinfuTracker::View& colors, KinfuTracker::View& view, float colors_weight);
void mergePointNormal(const DeviceArray<PointXYZ>& cloud, const DeviceArray<Normal>& normals,
                      DeviceArray<PointNormal>& output);
}  // namespace pcl::gpu

namespace {

namespace simulate = voxweld::simulate;
using Eigen::Vector3f;
using pcl::PointXYZ;
using testing::HasSubstr;
using testing::ThrowsMessage;
using namespace pcl::gpu;

constexpr int kRows = 120;
constexpr int kCols = 160;
constexpr int kSide = 128;
constexpr float kVoxel = 3.0F / kSide;

template <class T>
std::vector<T> downloaded(const DeviceArray<T>& array) {
  std::vector<T> values;
  array.download(values);
  return values;
}

template <class T>
std::vector<T> downloaded(const DeviceArray2D<T>& array) {
  std::vector<T> values;
  int cols = 0;
  array.download(values, cols);
  return values;
}

simulate::Vec3 widened(const Vector3f& p) { return {p.x(), p.y(), p.z()}; }

/// From PCL's first pose on.
voxweld::Pose pose_at(int frame) {
  return voxweld::Pose::from_rotation_vector({1.5 + 0.01 * frame, 1.5, -0.3 + 0.005 * frame},
                                             {0, 0.006 * frame, 0});
}

Eigen::Affine3f affine(const voxweld::Pose& pose) {
  return Eigen::Affine3f(Eigen::Matrix4d::Map(pose.matrix().data()).transpose().cast<float>());
}

class Kinfu : public kit_test::NeedsGpu {
 protected:
  void SetUp() override {
    NeedsGpu::SetUp();
    if (IsSkipped()) return;
    const voxweld::Intrinsics& k = sensor.camera.intrinsics;
    kinfu = std::make_unique<KinfuTracker>(kRows, kCols);
    kinfu->setDepthIntrinsics(k.fx, k.fy, k.cx, k.cy);
    kinfu->volume() = TsdfVolume(Eigen::Vector3i::Constant(kSide));
    kinfu->volume().setTsdfTruncDist(4 * kVoxel);
    kinfu->initColorIntegration();
  }

  bool show(const voxweld::Pose& pose) {
    const simulate::Images images = simulate::render(scene, sensor, pose);
    depth.upload(images.raw_depth, kCols);
    colors.upload(images.color.data(), kCols * sizeof(PixelRGB), kRows, kCols);
    return (*kinfu)(depth, colors);
  }

  void scan(int frames) {
    for (int i = 0; i < frames; ++i) ASSERT_EQ(show(pose_at(i)), i > 0) << i;
  }

  [[nodiscard]] float error_at(int frame, int time = -1) const {
    return (kinfu->getCameraPose(time).matrix() - affine(pose_at(frame)).matrix()).norm();
  }

  DeviceArray<PointXYZ> cloud() { return kinfu->volume().fetchCloud(buffer); }

  /// Whether a step along `direction` leads into free space.
  [[nodiscard]] bool leads_out(const Vector3f& point, const Vector3f& direction) const {
    const Vector3f step = direction.normalized() * kVoxel;
    return scene.signed_distance(widened(point + step)) >
           scene.signed_distance(widened(point - step));
  }

  /// In the volume's frame.
  simulate::Scene scene{{simulate::room({1.5, 1.5, 0.7}, {2.4, 1.6, 3.4}, {{150, 140, 130}, 5}),
                         simulate::sphere({1.1, 1.8, 1.5}, 0.3, {{200, 40, 20}}),
                         simulate::box({2, 2, 1.7}, {0.5, 0.6, 0.4}, {{20, 40, 200}})}};
  simulate::Sensor sensor{.camera = simulate::kinect_camera(kCols, kRows), .depth_scale = 1000};
  std::unique_ptr<KinfuTracker> kinfu;
  KinfuTracker::DepthMap depth;
  KinfuTracker::View colors;
  DeviceArray<PointXYZ> buffer;
};

TEST_F(Kinfu, HasPclsDefaults) {
  const KinfuTracker fresh;
  float fx = 0, fy = 0, cx = 0, cy = 0;
  fresh.getDepthIntrinsics(fx, fy, cx, cy);
  EXPECT_EQ((std::array{fx, fy, cx, cy}), (std::array{585.F, 585.F, 319.5F, 239.5F}));
  EXPECT_EQ(fresh.volume().getSize(), Vector3f::Constant(3));
  EXPECT_EQ(fresh.volume().getResolution(), Eigen::Vector3i::Constant(512));
  EXPECT_EQ(fresh.volume().getTsdfTruncDist(), 0.03F);
  EXPECT_EQ(fresh.getNumberOfPoses(), 1);
  EXPECT_EQ(fresh.getCameraPose().translation(), Vector3f(1.5F, 1.5F, -0.3F));
  EXPECT_EQ(fresh.volume().fetchCloud(buffer).size(), 0);
}

TEST_F(Kinfu, PosesAreInTheVolumesFrame) {
  scan(10);
  ASSERT_EQ(kinfu->getNumberOfPoses(), 10);
  for (int time = 0; time < 10; ++time) EXPECT_LT(error_at(time, time), 0.01) << time;
  EXPECT_EQ(error_at(9), error_at(9, 9));

  kinfu->setInitalCameraPose(affine(pose_at(20)));
  EXPECT_EQ(cloud().size(), 0);
  EXPECT_FALSE(show(pose_at(20)));
  EXPECT_TRUE(show(pose_at(21)));
  EXPECT_EQ(kinfu->getNumberOfPoses(), 2);
  EXPECT_LT(error_at(21), 0.01);
}

TEST_F(Kinfu, LosingTheCameraKeepsTheMap) {
  scan(8);
  const std::size_t points = cloud().size();
  depth.upload(std::vector<unsigned short>(std::size_t{kRows} * kCols), kCols);
  for (int i = 0; i < 5; ++i) EXPECT_FALSE((*kinfu)(depth));
  EXPECT_EQ(cloud().size(), points);
  EXPECT_EQ(kinfu->getNumberOfPoses(), 8);
  for (int frame = 8; frame < 14; ++frame) show(pose_at(frame));
  EXPECT_LT(error_at(13), 0.01);
}

TEST_F(Kinfu, AHintBridgesAJump) {
  scan(4);
  depth.upload(simulate::render(scene, sensor, pose_at(45)).raw_depth, kCols);
  Eigen::Affine3f hint = affine(pose_at(44));
  EXPECT_TRUE((*kinfu)(depth, &hint));
  EXPECT_LT(error_at(45), 0.01);
}

TEST_F(Kinfu, WithoutIcpFramesAreFusedAtTheLastPose) {
  kinfu->disableIcp();
  EXPECT_TRUE(show(pose_at(0)));
  EXPECT_TRUE(show(pose_at(3)));
  EXPECT_LT(error_at(0), 1e-6);
  EXPECT_GT(cloud().size(), 1000);
}

TEST_F(Kinfu, ReadingsBeyondTheIcpRangeAreStillFused) {
  kinfu->setDepthTruncationForICP(2.4F);
  scan(8);
  EXPECT_LT(error_at(7), 0.015);
  const std::vector<PointXYZ> points = downloaded(cloud());
  EXPECT_GT(std::ranges::count_if(points, [](const PointXYZ& p) { return p.z > 2.35F; }), 3000);
  // The first frame alone would give those points, but not this weight to a voxel of that wall.
  std::vector<float> values;
  std::vector<short> weights;
  kinfu->volume().downloadTsdfAndWeighs(values, weights);
  EXPECT_EQ(weights[(101 * kSide + 56) * kSide + 64], 8);
}

TEST_F(Kinfu, NothingOutsideTheBoxIsKept) {
  kinfu->volume().setSize(Vector3f::Constant(2.2F));
  scan(4);
  const std::vector<PointXYZ> points = downloaded(cloud());
  EXPECT_GT(points.size(), 1000);
  for (const PointXYZ& p : points) ASSERT_LE(p.getVector3fMap().maxCoeff(), 2.2F);
  KinfuTracker::View view;
  kinfu->getImage(view);
  EXPECT_EQ(downloaded(view)[kCols * (kRows / 2 - 10) + kCols / 2].r, 0);
}

TEST_F(Kinfu, TheCloudHasTheScenesPlacesNormalsAndColours) {
  scan(4);
  buffer.create(10);
  const DeviceArray<PointXYZ> points = cloud();
  DeviceArray<pcl::Normal> normals;
  DeviceArray<PointXYZ> bare_normals;
  DeviceArray<pcl::PointNormal> merged;
  DeviceArray<pcl::RGB> levels;
  kinfu->volume().fetchNormals(points, normals);
  kinfu->volume().fetchNormals(points, bare_normals);
  mergePointNormal(points, normals, merged);
  kinfu->colorVolume().fetchColors(points, levels);

  const auto all = downloaded(merged);
  const auto bare = downloaded(bare_normals);
  const auto rgb = downloaded(levels);
  ASSERT_GT(all.size(), 5000);
  std::size_t near = 0, outwards = 0, alike = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Vector3f p = all[i].getVector3fMap(), normal = all[i].getNormalVector3fMap();
    ASSERT_NEAR(normal.norm(), 1, 1e-4);
    ASSERT_EQ(normal, bare[i].getVector3fMap());
    near += scene.distance(widened(p)) < kVoxel / 2;
    outwards += leads_out(p, normal);
    const voxweld::Color truth = scene.color(widened(p));
    alike += std::abs(truth[0] - rgb[i].r) < 20 && std::abs(truth[2] - rgb[i].b) < 20;
  }
  EXPECT_GT(near, 0.97 * all.size());
  EXPECT_GT(outwards, 0.97 * all.size());
  EXPECT_GT(alike, 0.9 * all.size());

  pcl::PointCloud<PointXYZ> host;
  kinfu->volume().fetchCloudHost(host);
  EXPECT_EQ(host.width, all.size());
  kinfu->volume().fetchCloudHost(host, true);
  EXPECT_GT(host.width, 3 * all.size());
  const auto is_near = [&](const PointXYZ& p) {
    return scene.distance(widened(p.getVector3fMap())) < kVoxel / 2;
  };
  EXPECT_GT(std::ranges::count_if(host.points, is_near), 0.97 * host.width);

  kinfu->colorVolume().reset();
  kinfu->colorVolume().fetchColors(cloud(), levels);
  EXPECT_EQ(levels.size(), all.size());
  for (const pcl::RGB& level : downloaded(levels)) ASSERT_EQ(level.rgba, 0);
}

TEST_F(Kinfu, TrianglesOutgrowTheirBufferAndTurnAsPclsDo) {
  scan(2);
  buffer.create(3);
  const std::vector<PointXYZ> corners = downloaded(MarchingCubes().run(kinfu->volume(), buffer));
  ASSERT_GT(corners.size(), 30000);
  ASSERT_EQ(corners.size() % 3, 0);
  std::size_t clockwise = 0;
  for (std::size_t i = 0; i < corners.size(); i += 3) {
    const Vector3f a = corners[i].getVector3fMap();
    clockwise += leads_out(
        a, (corners[i + 2].getVector3fMap() - a).cross(corners[i + 1].getVector3fMap() - a));
  }
  EXPECT_GT(3 * clockwise, 0.97 * corners.size());
}

TEST_F(Kinfu, ARaycastShowsWhatTheCameraSaw) {
  scan(4);
  const voxweld::Intrinsics& k = sensor.camera.intrinsics;
  RayCaster caster(kRows, kCols, k.fx, k.fy, k.cx, k.cy);
  RayCaster::Depth rendered;
  EXPECT_THROW(caster.generateDepthImage(rendered), std::logic_error);
  caster.run(kinfu->volume(), kinfu->getCameraPose());
  caster.generateDepthImage(rendered);
  DeviceArray2D<PointXYZ> points;
  DeviceArray2D<pcl::Normal> normals;
  KinfuTracker::View view;
  kinfu->getLastFrameCloud(points);
  kinfu->getLastFrameNormals(normals);
  kinfu->getImage(view);

  const auto seen = downloaded(depth), cast = downloaded(rendered);
  const auto planes = downloaded(caster.getVertexMap());
  const auto places = downloaded(points);
  const auto directions = downloaded(normals);
  const auto greys = downloaded(view);
  std::size_t right = 0;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    ASSERT_EQ(cast[i] == 0, std::isnan(places[i].x));
    if (cast[i] == 0) continue;
    const Vector3f p = places[i].getVector3fMap();
    ASSERT_EQ(p, Vector3f(planes[i], planes[seen.size() + i], planes[2 * seen.size() + i]));
    right += std::abs(cast[i] - seen[i]) < 20 && scene.distance(widened(p)) < kVoxel &&
             leads_out(p, directions[i].getNormalVector3fMap()) && greys[i].r >= 50;
  }
  EXPECT_GT(right, 0.85 * seen.size());

  paint3DView(colors, view, 1);
  const std::size_t middle = kCols * (kRows / 2) + kCols / 2;
  EXPECT_EQ(downloaded(view)[middle].g, downloaded(colors)[middle].g);
}

TEST_F(Kinfu, DenseCopiesAreLaidOutAsPclsVolume) {
  scan(3);
  std::vector<float> values;
  std::vector<short> weights;
  kinfu->volume().downloadTsdfAndWeighs(values, weights);
  const DeviceArray2D<int> data = kinfu->volume().data();
  ASSERT_EQ(data.rows(), kSide * kSide);
  ASSERT_EQ(data.cols(), kSide);
  const std::vector<int> packed = downloaded(data);
  const std::vector<int> packed_colors = downloaded(kinfu->colorVolume().data());

  // Through the box's front, which lies at z = 1.5.
  for (const int z : {62, 63, 64, 65}) {
    const std::size_t index = (z * kSide + 80) * kSide + 85;
    EXPECT_NEAR(values[index], (1.5 - (z + 0.5) * kVoxel) / (4 * kVoxel), 0.06);
    EXPECT_GT(weights[index], 0);
    EXPECT_EQ(static_cast<short>(packed[index]), std::lround(values[index] * 32767));
    EXPECT_EQ(packed[index] >> 16, weights[index]);
  }
  EXPECT_EQ(packed_colors[(63 * kSide + 80) * kSide + 85] & 0xffffff, 200 << 16 | 40 << 8 | 20);
  EXPECT_EQ(weights[0], 0);
}

TEST_F(Kinfu, WhatHasNoEquivalentSaysSo) {
  const auto says = [](const char* text) { return ThrowsMessage<std::exception>(HasSubstr(text)); };
  EXPECT_THAT([&] { kinfu->volume().setSize({3, 2, 3}); }, says("must be cubes"));
  EXPECT_THAT([&] { kinfu->setIcpCorespFilteringParams(0.3F, 0.5F); }, says("no equivalent"));
  EXPECT_THAT([&] { kinfu->setCameraMovementThreshold(0.1F); }, says("no equivalent"));
  EXPECT_THAT([&] { (*kinfu)(KinfuTracker::DepthMap(10, 20)); }, says("is 20x10"));
  EXPECT_THAT([&] { kinfu->setInitalCameraPose(Eigen::Affine3f(Eigen::Scaling(2.0F))); },
              says("not rigid"));
  EXPECT_THAT([] { KinfuTracker().colorVolume(); }, says("initColorIntegration"));
  scan(1);
  EXPECT_THAT([&] { kinfu->volume().setSize({2, 2, 2}); }, says("reset()"));
  EXPECT_EQ(kinfu->volume().getSize(), Vector3f::Constant(3));

  // PCL's own application makes these two calls.
  kinfu->setIcpCorespFilteringParams(0.1F, std::sin(20 * 3.14159254F / 180));
  testing::internal::CaptureStderr();
  kinfu->setCameraMovementThreshold(0.001F);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("has no effect"));
}

}  // namespace
