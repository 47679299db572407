#include "tracking/keyframe.hpp"

#include <algorithm>
#include <cmath>

#include "device/cpu/simd.hpp"

namespace voxweld {

Affine3f warp_to(const Keyframe& other, const Keyframe& frame) {
  return other.image.camera.projection() *
         (other.world_from_camera.rigid_inverse() * frame.world_from_camera).as<float>();
}

std::vector<Testimony> occupancy_in(const Keyframe& earlier, const Keyframe& frame,
                                    const DepthNoise& noise) {
  const auto level_of = [](const Thumbnail& own) {
    return Level{own.camera,
                 dense_image(const_cast<Sample*>(own.samples.data()), own.width, own.height),
                 {}};
  };
  std::vector<Testimony> answers(frame.image.samples.size());
  // All sets give the same answers, so this need not be the device's.
  static const InstructionSet set = choose_instruction_set();
  compiled_for<TestOccupancy>(set)(
      {level_of(frame.image), level_of(earlier.image), warp_to(earlier, frame), noise},
      answers.data());
  return answers;
}

double separation(const Affine3d& a, const Affine3d& b, double depth) {
  const double trace = dot(a.x, b.x) + dot(a.y, b.y) + dot(a.z, b.z);
  const Vec3d offset = a.origin - b.origin;
  // The chord of the angle, which needs no arc cosine.
  return std::sqrt(std::max(3 - trace, 0.0)) + std::sqrt(dot(offset, offset)) / depth;
}

}  // namespace voxweld
