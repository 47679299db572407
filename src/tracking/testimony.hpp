// What an earlier frame says about a point: that there was a surface, or nothing.
#pragma once

#include <cstdint>

#include "frame/pyramid.hpp"
#include "tracking/fit.hpp"

namespace voxweld {

enum class Testimony : std::uint8_t {
  unknown,   ///< Out of the earlier frame's view, or hidden in it.
  free,      ///< It saw well past the point.
  occupied,  ///< It saw a still surface there.
  passed,    ///< It saw something there that moved.
};

/// Answers for each pixel of a frame, by rows. In the earlier frame, what moved has no confidence.
struct TestOccupancy {
  using Signature = void(const TestOccupancy&, Testimony*);

  Level frame, earlier;
  /// To the earlier frame's (u z, v z, z).
  Affine3f warp;
  DepthNoise noise;

  template <class Lanes>
  static void run(const TestOccupancy& test, Testimony* answers) {
    const int width = test.frame.samples.cols;
    for (int y = 0; y < test.frame.samples.rows; ++y) {
      for (int left = 0; left < width; left += Lanes::kCount) {
        const auto lanes = test.answer<Lanes>(columns_from<Lanes>(left, width), y);
        for (int i = 0; i < lesser(Lanes::kCount, width - left); ++i) {
          *answers++ = static_cast<Testimony>(Lanes::lane(lanes, i));
        }
      }
    }
  }

  template <class Lanes, class Int>
  VOXWELD_INLINE Int answer(Int x, int row) const {
    using Float = typename Lanes::Float;
    const Int y = splat<Int>(row);
    const Float depth = Lanes::read(frame.samples, x, y).depth;
    const Vec3<Float> p = warp * (frame.camera.pixel_ray<Lanes>(x, y) * depth);
    const Float u = p.x / p.z;
    const Float v = p.y / p.z;
    const Image<Sample>& image = earlier.samples;
    const Int inside = (depth > 0.0F) & (p.z > 0.0F) & (u >= 0.0F) & (v >= 0.0F) &
                       (u < static_cast<float>(image.cols)) & (v < static_cast<float>(image.rows));
    if (!Lanes::any(inside)) return Int{};

    // The four pixels round the point bracket a slanted surface, and straddle an outline.
    const Int left = Lanes::to_int(inside ? u - 0.5F : Float{});
    const Int top = Lanes::to_int(inside ? v - 0.5F : Float{});
    const Float sigma = noise.sigma(p.z);
    const Float tolerance = Thresholds::kInlierSigmas * sigma;
    auto nearest = splat<Float>(kit::numeric_limits<float>::max());
    Float farthest{};
    Int met{};
    Int moved{};
    VOXWELD_UNROLL
    for (int i = 0; i < 4; ++i) {
      const auto sample = Lanes::read(image, lesser(left + i % 2, splat<Int>(image.cols - 1)),
                                      lesser(top + i / 2, splat<Int>(image.rows - 1)));
      const Float seen = sample.depth;
      moved |= sample.confidence == 0.0F;
      nearest = lesser(nearest, seen);
      farthest = greater(farthest, seen);
      met |= magnitude(seen - p.z) < tolerance;
    }
    const Int smooth = nearest > (1 - 2 * surface_tolerance(earlier.camera, 1)) * farthest;
    met |= smooth & (p.z > nearest) & (p.z < farthest);
    const Int free = nearest > p.z + Thresholds::kFreeSigmas * sigma + Thresholds::kFreeShare * p.z;
    const auto all = [](Testimony value) { return splat<Int>(static_cast<int>(value)); };
    const Int surface = moved != 0 ? all(Testimony::passed) : all(Testimony::occupied);
    return inside & free ? all(Testimony::free) : inside & met ? surface : Int{};
  }
};

}  // namespace voxweld
