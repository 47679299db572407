#include "fusion/fingerprint.hpp"

#include <bit>
#include <cmath>

namespace voxweld {

Fingerprint fingerprint(const Images& images, Word64 counts, const Pose& camera_to_world,
                        const Grid& grid) {
  // Raise it whenever a frame comes to add other numbers, since saved maps hold the earlier ones.
  constexpr Fingerprint kUpdateRule = 1;
  Fingerprint hash = kUpdateRule;
  // SplitMix64's finaliser.
  const auto mix = [&hash](std::uint64_t word) {
    hash = (hash ^ word) + 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111ebU;
    hash ^= hash >> 31;
  };
  // What inverting a pose leaves of a zero moves no voxel.
  const auto mix_float = [&](float value) {
    mix(std::bit_cast<std::uint32_t>(std::abs(value) < 1e-10F ? 0.0F : value));
  };
  mix(counts);
  mix(static_cast<std::uint64_t>(images.readings.cols));
  const Pinhole& camera = images.camera;
  for (const float value : {camera.fx, camera.fy, camera.cx, camera.cy}) mix_float(value);
  // The pose as fusion rounds it.
  const Affine3d exact = to_affine(camera_to_world);
  const GridPose pose = GridPose::from(exact, grid);
  mix(key_of(pose.origin_block));
  const Affine3f rotation = exact.as<float>();
  for (const Vec3f& column : {rotation.x, rotation.y, rotation.z, pose.grid_from_camera.origin}) {
    for (const float value : {column.x, column.y, column.z}) mix_float(value);
  }
  return hash;
}

}  // namespace voxweld
