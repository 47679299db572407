#include "fusion/fingerprint.hpp"

#include <bit>
#include <cmath>

namespace voxweld {

namespace {

struct Hash {
  /// SplitMix64's finaliser.
  void mix(std::uint64_t word) {
    value = (value ^ word) + 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    value ^= value >> 31;
  }

  /// What inverting a pose leaves of a zero moves no voxel.
  void mix_float(float number) {
    mix(std::bit_cast<std::uint32_t>(std::abs(number) < 1e-10F ? 0.0F : number));
  }

  /// The pose as fusion rounds it.
  void mix_pose(const Pose& sensor_to_world, const Grid& grid) {
    const Affine3d exact = to_affine(sensor_to_world);
    const GridPose pose = GridPose::from(exact, grid);
    mix(key_of(pose.origin_block));
    const Affine3f rotation = exact.as<float>();
    for (const Vec3f& column : {rotation.x, rotation.y, rotation.z, pose.grid_from_camera.origin}) {
      for (const float number : {column.x, column.y, column.z}) mix_float(number);
    }
  }

  Fingerprint value;
};

// Raise one whenever its readings come to add other numbers, since saved maps hold the earlier
// ones.
constexpr Fingerprint kFrameRule = 1;
constexpr Fingerprint kBeamRule = 1001;

}  // namespace

Fingerprint fingerprint(const Images& images, Word64 counts, const Pose& camera_to_world,
                        const Grid& grid) {
  Hash hash{kFrameRule};
  hash.mix(counts);
  hash.mix(static_cast<std::uint64_t>(images.readings.cols));
  const Pinhole& camera = images.camera;
  for (const float value : {camera.fx, camera.fy, camera.cx, camera.cy}) hash.mix_float(value);
  hash.mix_pose(camera_to_world, grid);
  return hash.value;
}

Fingerprint fingerprint(Word64 checksum, const Pose& sensor_to_world, const Grid& grid) {
  Hash hash{kBeamRule};
  hash.mix(checksum);
  hash.mix_pose(sensor_to_world, grid);
  return hash.value;
}

}  // namespace voxweld
