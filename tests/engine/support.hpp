#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "simulate/simulate.hpp"
#include "voxweld/scanner.hpp"
#include "voxweld/volume.hpp"

namespace voxweld::test {

using simulate::Vec3;

/// Runs each test on the CPU and on the GPU.
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;

  [[nodiscard]] Volume make(VolumeOptions options = {}) const {
    options.device = GetParam();
    return Volume(options);
  }
};

#define VOXWELD_ON_BOTH_DEVICES(Suite)                              \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "cuda"), \
                           [](const auto& instance) { return instance.param; })

bool has_gpu();

/// Simulated frames with their true poses.
struct Recording {
  Recording(const simulate::Scene& scene, const simulate::Sensor& sensor,
            const std::vector<Pose>& path);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  std::vector<simulate::Images> images;
  std::vector<PosedFrame> frames;
};

/// A small, noisy sensor with millimetre depth.
simulate::Sensor kinect(int width = 160, int height = 120);
/// A wall across the z axis, `distance` from the origin.
simulate::Scene wall(double distance, const simulate::Paint& paint = {});
Pose moved(double x, double y, double z);
/// Poses from the identity on, each a step further.
std::vector<Pose> line(int frames, const Vec3& step);
inline const simulate::Paint kTextured{{150, 140, 130}, 5};

/// The blocks and distances, without the colours, which depend on the order of frames.
Voxels geometry_of(const Volume& volume);
testing::AssertionResult same_bytes(const Mesh& a, const Mesh& b);

template <class T>
std::vector<T> copied(const Array<T>& array) {
  return {array.host().begin(), array.host().end()};
}

inline Vec3 widened(const Point& p) { return {p[0], p[1], p[2]}; }
inline Point narrowed(const Vec3& p) {
  return {static_cast<float>(p[0]), static_cast<float>(p[1]), static_cast<float>(p[2])};
}
double length(const Vec3& v);
/// Metres plus radians.
double separation(const Pose& a, const Pose& b);
double rms_distance(const Mesh& mesh, const simulate::Scene& scene);

struct MeshShape {
  double area = 0;
  int open_edges = 0;
  /// With more than two triangles, or two that run along it in the same direction.
  int bad_edges = 0;
  int edges = 0;
  int unused_vertices = 0;
};
MeshShape shape_of(const Mesh& mesh);

std::vector<TrackResult> track_all(Scanner& scanner, const std::vector<PosedFrame>& frames);
int count_status(const std::vector<TrackResult>& results, TrackStatus status);
int count_poses(const std::vector<TrackResult>& results);
/// How far a tracked pose is from the truth, in a map that began at `first`: metres plus radians.
double pose_error(const TrackResult& result, const Pose& first, const Pose& truth);
/// The RMS error of the tracked positions, in metres, after the best rigid alignment.
double ate(const std::vector<TrackResult>& results, const std::vector<PosedFrame>& truth);

/// The message of the std::invalid_argument that `call` throws.
template <class Call>
std::string refusal(Call call) {
  try {
    call();
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace voxweld::test
