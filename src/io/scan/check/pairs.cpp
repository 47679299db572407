#include "io/scan/check/pairs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <set>

namespace voxweld::scan_io {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

// Where a group's other frames lie, as shares of its motion. No two pairs are then equally apart.
constexpr std::array kStations = {1.0 / 6, 4.0 / 6, 1.0};
// After either motion, a usual camera still sees half of what it saw.
constexpr double kGroupAngle = 25 * kDegree;
constexpr double kGroupTravel = 0.5;  // Of the depth.
// Positions may be in another unit, so travel alone never ends a group sooner than this.
constexpr std::size_t kLeastGroupSpan = 12;
// The span of a group whose poses never change: a few seconds of video.
constexpr double kStillSpan = 90;
// Frames that follow each other by such a turn are no video.
constexpr double kJumpAngle = 40 * kDegree;
// Beyond this, views have too little in common.
constexpr double kWidestAngle = 60 * kDegree;

struct Station {
  std::size_t position;
  std::array<double, 3> place;
  std::array<double, 4> quaternion;
};

double angle(const Station& a, const Station& b) {
  double dot = 0;
  for (std::size_t i = 0; i < 4; ++i) dot += a.quaternion[i] * b.quaternion[i];
  return 2 * std::acos(std::min(std::abs(dot), 1.0));
}

double travel(const Station& a, const Station& b) {
  return std::hypot(a.place[0] - b.place[0], a.place[1] - b.place[1], a.place[2] - b.place[2]);
}

// Frames along the path that starts at `path[0]`, as indices into it.
std::set<std::size_t> group_along(std::span<const Station> path, double depth) {
  std::vector<double> motion = {0};
  double most = 0;
  for (std::size_t i = 1; i < path.size(); ++i) {
    const double turned = angle(path[0], path[i]) / kGroupAngle;
    motion.push_back(turned + travel(path[0], path[i]) / (kGroupTravel * depth));
    most = std::max(most, motion.back());
    if (i >= kStations.size() && (turned >= 1 || (most >= 1 && i >= kLeastGroupSpan))) break;
  }
  std::set<std::size_t> group = {0};
  for (const double share : kStations) {
    const auto is_there = [&](double moved) { return moved >= share * most; };
    // Poses that never change say nothing of where the camera moved, but the depth may.
    const std::size_t index =
        most > 1e-6
            ? std::find_if(motion.begin(), motion.end(), is_there) - motion.begin()
            : static_cast<std::size_t>(share * std::min<double>(path.size() - 1, kStillSpan));
    group.insert(std::min(std::max(index, *group.rbegin() + 1), path.size() - 1));
  }
  return group;
}

// For views in no order: the anchor, and those that look most nearly its way.
std::vector<Station> group_round(std::vector<Station> views, const Station& anchor) {
  std::stable_sort(views.begin(), views.end(), [&](const Station& a, const Station& b) {
    return angle(anchor, a) < angle(anchor, b);
  });
  views.resize(std::min(views.size(), kStations.size() + 1));
  return views;
}

}  // namespace

std::vector<FramePair> choose_pairs(std::span<const View> views, double depth, std::size_t groups) {
  std::vector<Station> path;
  for (const auto& [position, pose] : views) {
    path.push_back({position, pose.translation(), pose.quaternion()});
  }
  if (path.size() < 2) return {};

  std::set<FramePair> pairs;
  for (std::size_t i = 0; i < groups; ++i) {
    // The first frames are left out where there are many, as a sensor may still be starting.
    const std::size_t anchor = (path.size() - 1) * (8 * i + 1) / (8 * groups + 1);
    std::vector<Station> group;
    if (angle(path[anchor], path[anchor + 1]) > kJumpAngle) {
      group = group_round(path, path[anchor]);
    } else {
      for (const std::size_t index : group_along(std::span(path).subspan(anchor), depth)) {
        group.push_back(path[anchor + index]);
      }
    }
    for (const Station& a : group) {
      for (const Station& b : group) {
        if (a.position < b.position && angle(a, b) <= kWidestAngle) {
          pairs.emplace(a.position, b.position);
        }
      }
    }
  }
  return {pairs.begin(), pairs.end()};
}

}  // namespace voxweld::scan_io
