#include <algorithm>
#include <cmath>
#include <numbers>

#include "simulate/random.hpp"
#include "simulate/simulate.hpp"

namespace voxweld::simulate {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

Pose rotation(const Vec3& vector) { return Pose::from_rotation_vector({}, vector); }

// A smooth wobble within the amplitude, which repeats after a turn.
class Sway {
 public:
  Sway(Random& random, double amplitude)
      : amplitude_(amplitude),
        cycles_(2 + random.below(3)),
        slow_phase_(random.uniform(0, kTurn)),
        fast_phase_(random.uniform(0, kTurn)) {}

  double operator()(double heading) const {
    return amplitude_ * (0.75 * std::sin(cycles_ * heading + slow_phase_) +
                         0.25 * std::sin((2 * cycles_ + 3) * heading + fast_phase_));
  }

 private:
  double amplitude_;
  int cycles_;
  double slow_phase_;
  double fast_phase_;
};

// How a camera is held while it turns about the y axis.
struct Grip {
  double ahead;  // Metres from the axis, along the view.
  double raised;
  double tilt_down;  // Radians.
  double nod;
};

std::vector<Pose> turn(int frames, double degrees, std::uint64_t seed, const Grip& grip) {
  Random random(seed);
  const Sway sideways(random, 0.08);
  const Sway bob(random, 0.07);
  const Sway reach(random, 0.08);
  const Sway yaw(random, 0.04);
  const Sway nod(random, grip.nod);
  const Sway roll(random, 0.05);

  std::vector<Pose> path;
  path.reserve(frames);
  for (int i = 0; i < frames; ++i) {
    const double turns = i == 0 ? 0 : degrees * i / (360.0 * (frames - 1));
    const double heading = kTurn * std::fmod(turns, 1);
    const Vec3 hand{sideways(heading), bob(heading) - grip.raised, grip.ahead + reach(heading)};
    path.push_back(
        rotation({0, heading, 0}) *
        Pose::from_rotation_vector(hand, {nod(heading) - grip.tilt_down, yaw(heading), 0}) *
        rotation({0, 0, roll(heading)}));
  }
  return path;
}

}  // namespace

Pose look_at(const Vec3& eye, const Vec3& target) {
  const double x = target[0] - eye[0];
  const double y = target[1] - eye[1];
  const double z = target[2] - eye[2];
  return Pose::from_rotation_vector(eye, {0, std::atan2(x, z), 0}) *
         rotation({std::atan2(-y, std::hypot(x, z)), 0, 0});
}

std::vector<Pose> pan(int frames, double degrees, std::uint64_t seed) {
  return turn(frames, degrees, seed, {.ahead = 0.25, .raised = 0, .tilt_down = 0.26, .nod = 0.09});
}

std::vector<Pose> walk_round(int frames, double degrees, std::uint64_t seed) {
  return turn(frames, degrees, seed,
              {.ahead = -0.9, .raised = 0.25, .tilt_down = 0.42, .nod = 0.24});
}

std::vector<Pose> orbit(const Vec3& target, double radius, int frames, double degrees) {
  std::vector<Pose> path;
  path.reserve(frames);
  for (int i = 0; i < frames; ++i) {
    const double heading = kTurn * degrees / 360 * i / frames;
    const double rise = radius * (0.55 + 0.3 * std::sin(3 * heading));
    path.push_back(look_at({target[0] + radius * std::sin(heading), target[1] - rise,
                            target[2] - radius * std::cos(heading)},
                           target));
  }
  return path;
}

std::vector<Pose> walk_ring(double length, double step, int frames, std::uint64_t seed) {
  Random random(seed);
  const double phase = random.uniform(0, kTurn);
  std::vector<Pose> path;
  path.reserve(frames);
  for (int i = 0; i < frames; ++i) {
    const double walked = step * i;
    const Vec3 place{length / kTurn + 0.1 * std::sin(1.3 * walked + phase),
                     0.03 * std::sin(4.5 * walked), 0};
    path.push_back(
        rotation({0, -kTurn * walked / length, 0}) *
        Pose::from_rotation_vector(place, {0, 0.25 * std::sin(0.9 * walked + 2 * phase), 0}) *
        rotation({-0.3 + 0.06 * std::sin(1.7 * walked), 0, 0.03 * std::sin(2.3 * walked)}));
  }
  return path;
}

std::vector<Pose> walk_flat(int columns, int frames, std::uint64_t seed) {
  constexpr double kTurningShare = 0.55;
  const double phase = Random(seed).uniform(0, kTurn);
  const auto middle_of = [columns](int visit) {
    const int i = visit % (2 * columns);
    return i < columns ? Vec3{kRoomPitch * i, 0, 0}
                       : Vec3{kRoomPitch * (2 * columns - 1 - i), 0, kRoomPitch};
  };
  const auto heading_from = [&](int visit) {
    const Vec3 from = middle_of(visit);
    const Vec3 to = middle_of(visit + 1);
    return std::atan2(to[0] - from[0], to[2] - from[2]);
  };
  const auto eased = [](double share) {
    return (1 - std::cos(std::numbers::pi * std::clamp(share, 0.0, 1.0))) / 2;
  };
  std::vector<Pose> path;
  path.reserve(frames);
  for (int i = 0; i < frames; ++i) {
    const int visit = i / kFramesPerRoom;
    const double share = static_cast<double>(i % kFramesPerRoom) / kFramesPerRoom;
    const double arrival = heading_from(visit + 2 * columns - 1);
    const double turn = kTurn + std::remainder(heading_from(visit) - arrival, kTurn);
    const double walked = eased((share - kTurningShare) / (1 - kTurningShare));
    const auto sway = [&](double amplitude, double rate) {
      return amplitude * std::sin(rate * i + 50 * rate * phase);
    };
    const Vec3 from = middle_of(visit);
    const Vec3 to = middle_of(visit + 1);
    const Vec3 place{std::lerp(from[0], to[0], walked) + sway(0.1, 0.031), sway(0.05, 0.083),
                     std::lerp(from[2], to[2], walked) + sway(0.1, 0.043)};
    const double heading = arrival + turn * eased(share / kTurningShare) + sway(0.06, 0.057);
    path.push_back(Pose::from_rotation_vector(place, {0, heading, 0}) *
                   rotation({sway(0.08, 0.067) - 0.28, 0, sway(0.03, 0.091)}));
  }
  return path;
}

std::vector<Pose> all_round(const Vec3& target, double distance, int frames) {
  std::vector<Pose> views;
  views.reserve(frames);
  for (int i = 0; i < frames; ++i) {
    // A Fibonacci lattice.
    const double y = (2 * i + 1.0) / frames - 1;
    const double across = distance * std::sqrt(1 - y * y);
    const double azimuth = kTurn * i / std::numbers::phi;
    views.push_back(look_at({target[0] + across * std::sin(azimuth), target[1] + distance * y,
                             target[2] + across * std::cos(azimuth)},
                            target));
  }
  return views;
}

}  // namespace voxweld::simulate
