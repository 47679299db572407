#include "io/scan/check/diagnosis.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <variant>

#include "io/scan/check/contest.hpp"
#include "io/scan/read_ahead.hpp"

namespace voxweld::scan_io {
namespace {

// A reading whose gain is this near the best one's fits as well.
constexpr double kTiedGain = 0.3;
// Where fewer of the chosen pairs overlap, the poses may be pulling them apart.
constexpr double kUsualOverlap = 0.25;

// Of fitting the focal length and the scale in turn.
constexpr int kJointRounds = 2;
// More would take longer to start than they save.
constexpr std::size_t kMostThreads = 8;

// Factors are given by their logarithms. Calibrations of one camera differ by up to 4% of the
// focal length, and noise in the depth's scale can feign 15% in the poses'.
constexpr double kFine = 0.004;
constexpr double kLensSlack = 0.04;
constexpr double kScaleSlack = 0.15;
constexpr double kFocalFactors[] = {0.06, 0.16, 0.36};
constexpr double kAspectFactors[] = {0.2};
constexpr double kCentreShifts[] = {0.12};
constexpr double kFrameShifts[] = {1, 4, 16};
constexpr double kNearScales[] = {0.25, 0.8, 1.4, 1.65};
// Up to the 10,000 between metres and the finest depth units.
constexpr double kAllScales[] = {0.25, 0.6, 1,   1.4, 1.8, 2.3, 2.9, 3.5,
                                 4.1,  4.6, 5.3, 6,   6.9, 7.7, 8.5, 9.2};
// Between the usual depth scales that a camera's range does not tell apart.
constexpr double kOtherScale = 4;

struct Suspect {
  Finding finding;
  Fault fault;
};

constexpr Suspect kSuspects[] = {
    {Finding::focal_length,
     {[](Hypothesis& h, double x) { h.lens.factor_x = h.lens.factor_y = std::exp(x); },
      kFocalFactors, kFine, kLensSlack}},
    {Finding::focal_length,
     {[](Hypothesis& h, double x) { h.lens.factor_x = std::exp(x); }, kAspectFactors, kFine,
      kLensSlack}},
    {Finding::focal_length,
     {[](Hypothesis& h, double x) { h.lens.factor_y = std::exp(x); }, kAspectFactors, kFine,
      kLensSlack}},
    {Finding::principal_point,
     {[](Hypothesis& h, double x) { h.lens.shift_x = x; }, kCentreShifts, kFine, kLensSlack}},
    {Finding::principal_point,
     {[](Hypothesis& h, double x) { h.lens.shift_y = x; }, kCentreShifts, kFine, kLensSlack}},
    {Finding::shift,
     {[](Hypothesis& h, double x) { h.shift = static_cast<int>(x); }, kFrameShifts, 1, 1}}};

constexpr Fault scale_fault(std::span<const double> amounts, double least = kScaleSlack) {
  return {[](Hypothesis& h, double x) { h.scale *= std::exp(x); }, amounts, kFine, least};
}

struct Verdict {
  Finding finding;
  Trial trial;
};

std::optional<Verdict> likeliest_fault(const Contest& contest) {
  std::optional<Verdict> best;
  for (const auto& [finding, fault] : kSuspects) {
    const Trial trial = contest.search(contest.base(), fault);
    // Of those that fit alike, the earlier is the commoner mistake.
    if (trial.is_clear && (!best || trial.gain > best->trial.gain + kPromisingGain)) {
      best = {finding, trial};
    }
  }
  return best;
}

// A second mistake, once the reading has mended the first. A wrong focal length also biases the
// scale that fits best, as where a scan takes both from a layout that it only borrows.
std::optional<Verdict> hidden_fault(const Evidence& evidence, const Hypothesis& reading) {
  const Contest contest(evidence, reading);
  if (std::optional<Verdict> alone = likeliest_fault(contest)) return alone;
  if (reading.scale == 1) return std::nullopt;
  Hypothesis both = reading;
  Fault focal = kSuspects[0].fault;
  focal.least = 0;
  for (int round = 0; round < kJointRounds; ++round) {
    const Trial trial = contest.refine(both, focal, std::log(both.lens.factor_x));
    both = with_best_scale(evidence, trial.hypothesis);
  }
  const Trial trial = contest.fine(both);
  // Where the reading fails anyway, only the cause is in question.
  const bool is_likely = trial.is_clear || (trial.gain > kPromisingGain &&
                                            !evidence.bears_out(reading, contest.fit()));
  if (!is_likely || std::abs(std::log(both.lens.factor_x)) < kLensSlack) return std::nullopt;
  return Verdict{Finding::focal_length, trial};
}

// The given one first, and then by how much they differ from it.
std::vector<PoseConvention> conventions_near(const PoseConvention& given) {
  std::array<unsigned, 16> changes{};
  std::iota(changes.begin(), changes.end(), 0U);
  std::ranges::stable_sort(changes, {}, [](unsigned bits) { return std::popcount(bits); });
  std::vector<PoseConvention> all;
  all.reserve(changes.size());
  for (const unsigned bits : changes) {
    const auto changed = [&](bool value, unsigned bit) { return value != ((bits & bit) != 0); };
    all.push_back({changed(given.world_to_camera, 1), changed(given.opengl, 2),
                   changed(given.transposed, 4), changed(given.w_first, 8)});
  }
  return all;
}

// Each convention at the scale that suits it. A scale is one more thing to fit by chance, so it
// must earn its place.
std::vector<Trial> try_readings(const Contest& contest) {
  std::vector<Trial> trials;
  for (const PoseConvention& convention : conventions_near(contest.base().convention)) {
    const Trial plain = contest.fine({convention});
    Trial scaled = contest.search({convention}, scale_fault(kAllScales));
    scaled.gain -= kPromisingGain;
    trials.push_back(scaled.gain > plain.gain + kPromisingGain ? scaled : plain);
  }
  return trials;
}

// The readings that fit best and give different worlds, the simplest first.
std::vector<Trial> best_readings(const Evidence& evidence, const Contest& contest,
                                 bool has_quaternions) {
  const std::vector<Trial> trials = try_readings(contest);
  const Trial best = std::ranges::max(trials, {}, &Trial::gain);
  if (!best.is_clear) return {};
  // Where the given convention fits too, nothing speaks for another.
  if (trials[0].is_clear && trials[0].gain > best.gain - kTiedGain) return {trials[0]};
  std::vector<Trial> tied;
  for (const Trial& trial : trials) {
    const auto is_alike = [&](const Trial& kept) {
      return evidence.places_alike(kept.hypothesis, trial.hypothesis);
    };
    if (trial.gain > best.gain - kTiedGain && std::ranges::none_of(tied, is_alike)) {
      tied.push_back(trial);
    }
  }
  // Matrices have w first only if they were made from quaternions that were misread.
  const auto is_far_fetched = [&](const Trial& trial) {
    return !has_quaternions && trial.hypothesis.convention.w_first;
  };
  if (!std::ranges::all_of(tied, is_far_fetched)) std::erase_if(tied, is_far_fetched);
  return tied;
}

}  // namespace

std::optional<double> gap_if_unsuspicious(const Evidence& evidence, const PoseConvention& given,
                                          std::size_t threads) {
  const Contest contest(evidence, {given});
  if (overlap(contest.fit()) < kUsualOverlap * static_cast<double>(evidence.pairs.size())) {
    return std::nullopt;
  }
  std::vector<std::function<bool()>> suspicions = {
      [&] { return evidence.contradicts({given}, contest.fit()); }};
  const auto suspect = [&](const Fault& fault) {
    // What is not yet clear may become so with more pairs.
    suspicions.emplace_back([&contest, fault] {
      return contest.search(contest.base(), fault).gain > 2 * kPromisingGain;
    });
  };
  suspect(scale_fault(kNearScales));
  for (const Suspect& known : kSuspects) suspect(known.fault);
  for (const PoseConvention& convention : conventions_near(given)) {
    suspicions.emplace_back([&contest, other = Hypothesis{convention}] {
      return contest.rough(other).gain > kPromisingGain &&
             contest.fine(other).gain > kPromisingGain;
    });
  }

  // Every run waits for this.
  ReadAhead<bool, std::monostate> answers(
      suspicions.size(), std::min(threads, kMostThreads), suspicions.size(),
      [&](std::size_t index, std::monostate& /*unused*/) { return suspicions[index](); });
  while (const std::optional<bool> holds = answers.take()) {
    if (*holds) return std::nullopt;
  }
  return typical_gap(contest.fit());
}

Diagnosis diagnose(const Evidence& evidence, const PoseConvention& given, bool has_quaternions) {
  const Contest contest(evidence, {given});
  const std::optional<double> given_gap = typical_gap(contest.fit());
  Diagnosis result{
      given_gap ? Finding::agree : Finding::no_overlap, {given}, {}, given_gap, given_gap};

  std::optional<Verdict> verdict = likeliest_fault(contest);
  const std::vector<Trial> readings = best_readings(evidence, contest, has_quaternions);
  if (!readings.empty() && (!verdict || readings[0].gain > verdict->trial.gain - kTiedGain)) {
    verdict = hidden_fault(evidence, readings[0].hypothesis)
                  .value_or(Verdict{Finding::other_reading, readings[0]});
  }
  if (!verdict) {
    if (evidence.contradicts({given}, contest.fit())) result.finding = Finding::poses;
    return result;
  }

  const Hypothesis& best = verdict->trial.hypothesis;
  const Fit fit = evidence.fit(best);
  if (evidence.contradicts(best, fit)) {
    if (given_gap) result.finding = Finding::poses;
    return result;
  }
  if (verdict->finding == Finding::other_reading) {
    if (readings.size() > 1) result.rival = readings[1].hypothesis.convention;
    if (result.rival || !evidence.bears_out(best, fit)) verdict->finding = Finding::unclear_reading;
  }
  return {verdict->finding, best, result.rival, given_gap, typical_gap(fit)};
}

Hypothesis with_best_scale(const Evidence& evidence, const Hypothesis& hypothesis) {
  return Contest(evidence, hypothesis).refine(hypothesis, scale_fault({}, 0), 0).hypothesis;
}

bool confirms_scale(const Evidence& evidence, const Hypothesis& hypothesis) {
  const auto gap_at = [&](double factor) {
    Hypothesis scaled = hypothesis;
    scaled.scale *= factor;
    return typical_gap(evidence.fit(scaled, kRoughPoints)).value_or(1);
  };
  return std::log(std::min(gap_at(kOtherScale), gap_at(1 / kOtherScale)) / gap_at(1)) >
         kPromisingGain;
}

bool fits_better(const Evidence& evidence, const Hypothesis& one, const Hypothesis& other) {
  return Contest(evidence, other).fine(one).gain > kPromisingGain;
}

}  // namespace voxweld::scan_io
