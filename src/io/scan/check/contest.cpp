#include "io/scan/check/contest.hpp"

#include <algorithm>
#include <cmath>

namespace voxweld::scan_io {
namespace {

// A clear gain is at least this. Real scans that are right give up to 0.12.
constexpr double kLeastGain = 0.18;
// A real recording's clocks may be a frame apart and do no harm, so a shift must gain more.
constexpr double kLeastShiftGain = 0.33;
// To that comes this, over the root of the pairs' count: a few rough poses may fit a mistake.
constexpr double kChanceGain = 1.2;
// Among all scales of all conventions, one will bring some views together, but not most of many.
constexpr double kChanceGainOfScale = 2.4;
constexpr double kManyPairs = 4;
constexpr double kMostPairs = 0.4;
// Views that did not overlap count only if they now have this much in common.
constexpr double kNewOverlap = 0.75;
// A hypothesis that keeps less of the overlap must gain more on what it keeps.
constexpr double kKeptOverlap = 0.75;

// Refinement starts with steps of this many resolutions, and halves them.
constexpr double kFirstStep = 32;
constexpr int kMostSteps = 20;

Hypothesis with(Hypothesis hypothesis, const Fault& fault, double amount) {
  fault.apply(hypothesis, amount);
  return hypothesis;
}

}  // namespace

Contest::Contest(const Evidence& evidence, const Hypothesis& base)
    : evidence_(evidence),
      base_(base),
      rough_(baseline(kRoughPoints)),
      fine_(baseline(kSamplePoints)) {}

Trial Contest::search(const Hypothesis& start, const Fault& fault) const {
  double amount = 0;
  double gain = kPromisingGain;
  for (const double size : fault.amounts) {
    for (const double tried : {size, -size}) {
      if (const double found = rough(with(start, fault, tried)).gain; found > gain) {
        gain = found;
        amount = tried;
      }
    }
  }
  return amount == 0 ? Trial{start} : refine(start, fault, amount);
}

Trial Contest::refine(const Hypothesis& start, const Fault& fault, double amount) const {
  Trial best = fine(with(start, fault, amount));
  double step = kFirstStep * fault.resolution;
  for (int steps = 0; step >= fault.resolution && steps < kMostSteps; ++steps) {
    const Trial up = fine(with(start, fault, amount + step));
    const Trial down = fine(with(start, fault, amount - step));
    if (std::max(up.gain, down.gain) > best.gain) {
      amount += up.gain > down.gain ? step : -step;
      best = up.gain > down.gain ? up : down;
    } else {
      step /= 2;
    }
  }
  return std::abs(amount) >= fault.least ? best : Trial{start};
}

Contest::Baseline Contest::baseline(std::size_t points) const {
  return {points, evidence_.fit(base_, points), evidence_.fit_at_rest(points)};
}

Trial Contest::measure(const Hypothesis& other, const Baseline& base) const {
  const Fit fit = evidence_.fit(other, base.points);
  double sum = 0;
  for (std::size_t i = 0; i < fit.size(); ++i) {
    const std::optional<Gap>& before = base.fit[i];
    const std::optional<Gap>& after = fit[i];
    const auto gain_over_rest = [&](const Gap& gap) {
      return gap.weight * std::log(base.at_rest[i].value_or(gap).size / gap.size);
    };
    if (before && after) {
      sum += after->weight * std::log(before->size / after->size);
    } else if (after && after->size < kRoughGap && after->weight > kNewOverlap) {
      sum += gain_over_rest(*after);
    } else if (before && other.shift == 0) {  // A shift leaves the end frames without poses.
      sum -= std::max(gain_over_rest(*before), 0.0);
    }
  }
  const double pairs = overlap(fit);
  const double gain = sum / std::max({pairs, kKeptOverlap * overlap(base.fit), 1.0});
  const bool joins_all = pairs > std::max(kManyPairs, kMostPairs * static_cast<double>(fit.size()));
  const double chance = other.scale == base_.scale || joins_all ? kChanceGain : kChanceGainOfScale;
  const double least = other.shift == 0 ? kLeastGain : kLeastShiftGain;
  return {other, gain, pairs > 0 && gain > least + chance / std::sqrt(pairs)};
}

}  // namespace voxweld::scan_io
