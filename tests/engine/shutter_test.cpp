// A rolling shutter is found and undone, and a global one is left alone.
#include "slam/shutter.hpp"

#include <cmath>

#include "engine/odometry.hpp"
#include "engine/private_support.hpp"

namespace voxweld::test {
namespace {

/// A hand that shakes as it turns.
Pose shaking(double time) {
  return simulate::look_at({0.01 * time, 0, 0}, {1 + 0.3 * std::sin(0.25 * time),
                                                 0.7 + 0.25 * std::sin(0.19 * time), 2});
}

/// Its bands of rows are taken one after another, over that share of the time between frames.
simulate::Images rolling(const simulate::Scene& scene, int frame, double readout) {
  constexpr std::ptrdiff_t kBands = 10;
  simulate::Images images = render(scene, kinect(), shaking(frame), frame);
  for (std::ptrdiff_t band = 0; band < kBands && readout != 0; ++band) {
    const double time = frame + readout * ((static_cast<double>(band) + 0.5) / kBands - 0.5);
    const simulate::Images then = render(scene, kinect(), shaking(time), frame);
    const auto copy_band = [&](const auto& from, auto& to) {
      const std::ptrdiff_t size = std::ssize(from) / kBands;
      std::copy_n(from.begin() + band * size, size, to.begin() + band * size);
    };
    copy_band(then.raw_depth, images.raw_depth);
    copy_band(then.color, images.color);
  }
  return images;
}

class Shutters : public OnSharedDevice {
 protected:
  struct Outcome {
    float readout;
    double ate;
  };

  [[nodiscard]] Outcome track(const std::vector<simulate::Images>& images, bool undoes) const {
    const auto map = device->make_map({{0.02, 0.08}, 1024});
    engine::Odometry odometry(*device, *map, Change::add);
    slam::Shutter shutter;
    std::vector<TrackResult> results;
    std::vector<PosedFrame> truth;
    for (const simulate::Images& own : images) {
      truth.push_back({own.frame(), shaking(static_cast<double>(truth.size()))});
      results.push_back(
          odometry.track(check_frame(own.frame(), {}), {}, shutter.next_skew()).result);
      if (undoes)
        shutter.observe({to_affine(results.back().camera_to_world.value()),
                         odometry.tracker().frame_thumbnail()});
    }
    return {shutter.readout(),
            ate({results.begin() + 20, results.end()}, {truth.begin() + 20, truth.end()})};
  }

  static std::vector<simulate::Images> record(double readout) {
    std::vector<simulate::Images> images(60);
    for (int i = 0; i < 60; ++i) images[i] = rolling(simulate::furnished_room(), i, readout);
    return images;
  }
};
VOXWELD_ON_BOTH_DEVICES(Shutters);

TEST_P(Shutters, ARollingOneIsMeasuredAndNoLongerBendsThePath) {
  const std::vector<simulate::Images> images = record(0.8);
  const Outcome undone = track(images, true);
  EXPECT_NEAR(undone.readout, 0.8, 0.2);
  EXPECT_LT(undone.ate, 0.7 * track(images, false).ate);
}

TEST_P(Shutters, AGlobalOneIsLeftAlone) { EXPECT_EQ(track(record(0), true).readout, 0); }

}  // namespace
}  // namespace voxweld::test
