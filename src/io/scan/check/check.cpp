#include "io/scan/check/check.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "io/scan/camera.hpp"
#include "io/scan/pose_convention.hpp"

namespace voxweld::scan_io {
namespace {

// Decoding is most of the cost, so every scan gets a short look. Only what seems wrong then gets a
// long one, which overrules it.
constexpr std::size_t kFewGroups = 3;
constexpr std::size_t kManyGroups = 8;

// Metres, centimetres, KITTI, millimetres, RealSense L515, TUM, Replica and RealSense D405.
constexpr double kUsualScales[] = {1, 100, 256, 1000, 4000, 5000, 6553.5, 10000};
// Real scans give their scale this well. It keeps 4000 and 5000 apart.
constexpr double kScaleTolerance = 0.09;
// Poses in another unit fit a usual scale too, but put the scene outside these, in metres.
constexpr double kNearestScene = 0.2;
constexpr double kFarthestScene = 10;
// Of the frames that are tried, spread over the scan, for one that has readings.
constexpr std::size_t kMostProbes = 8;

// Decodes each frame once, however many samples it is in.
class Sampler {
 public:
  explicit Sampler(const CheckInput& input) : input_(input) {
    for (std::size_t i = 0; i < input.poses.size(); ++i) {
      const bool is_wanted = input.among.empty() || std::ranges::binary_search(input.among, i);
      if (const std::optional<Pose>& pose = input.poses[i]; pose && is_wanted) {
        path_.push_back({i, *pose});
      }
    }
    const std::size_t step = path_.size() / kMostProbes + 1;
    for (std::size_t i = 0; path_.size() > 1 && i < path_.size() && depth_ == 0; i += step) {
      load({path_[i].position});
      if (const auto& sample = loaded_.at(path_[i].position)) depth_ = sample->median_depth;
    }
  }

  // The median depth of an early frame.
  [[nodiscard]] double depth() const { return depth_; }

  // From frames that overlap if the hypothesis holds.
  Evidence gather(const Hypothesis& hypothesis, std::size_t groups) {
    Evidence evidence{input_.poses, {}, {}};
    if (depth_ == 0) return evidence;
    std::vector<View> path = path_;
    for (View& view : path) view.pose = to_camera_to_world(view.pose, hypothesis.convention);
    const std::vector<FramePair> pairs = choose_pairs(path, depth_ / hypothesis.scale, groups);
    std::set<std::size_t> wanted;
    for (const auto& [a, b] : pairs) wanted.insert({a, b});
    load({wanted.begin(), wanted.end()});
    for (const auto& [a, b] : pairs) {
      const std::optional<DepthSample>& first = loaded_.at(a);
      const std::optional<DepthSample>& second = loaded_.at(b);
      if (!first || !second || first->points.empty() || second->points.empty()) continue;
      evidence.samples.try_emplace(a, *first);
      evidence.samples.try_emplace(b, *second);
      evidence.pairs.emplace_back(a, b);
    }
    return evidence;
  }

 private:
  void load(std::vector<std::size_t> positions) {
    std::erase_if(positions, [&](std::size_t position) { return loaded_.contains(position); });
    std::vector<std::optional<DepthSample>> samples = input_.sample(positions);
    for (std::size_t i = 0; i < positions.size(); ++i) {
      loaded_.emplace(positions[i], std::move(samples.at(i)));
    }
  }

  const CheckInput& input_;
  std::vector<View> path_;
  std::map<std::size_t, std::optional<DepthSample>> loaded_;
  double depth_ = 0;
};

std::optional<double> usual_scale_near(double scale) {
  for (const double usual : kUsualScales) {
    if (std::abs(std::log(scale / usual)) < kScaleTolerance) return usual;
  }
  return std::nullopt;
}

// To three digits, without an exponent.
std::string roughly(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 2);
  return fmt::format("{:g}", std::round(value / unit) * unit);
}

Message reading_advice(const CheckInput& input, const Hypothesis& best) {
  const Message convention = compose("{} {}", option::kPoseConvention, to_text(best.convention));
  if (best.scale == 1) return compose("they fit another convention: give {}", convention);
  const double scale = input.depth_scale * best.scale;
  return compose(
      "depth and poses differ in scale, and fit at {} depth units a metre, not {:g}: {}give {} if "
      "the depth's unit is wrong, or else multiply the poses' positions by {}",
      roughly(usual_scale_near(scale).value_or(scale)), input.depth_scale,
      best.convention == input.convention ? Message() : compose("with {}, ", convention),
      option::kDepthScale, roughly(best.scale));
}

Message advice(const CheckInput& input, const Diagnosis& diagnosis) {
  const Hypothesis& best = diagnosis.best;
  const Intrinsics fitting = best.lens.applied_to(input.intrinsics);
  const auto lens_advice = [&](std::string_view part) {
    return compose(
        "the {} is likeliest to be wrong, as {:.4g},{:.4g},{:.4g},{:.4g} fits better than {}: give "
        "the camera's own {}",
        part, fitting.fx, fitting.fy, fitting.cx, fitting.cy, to_text(input.intrinsics),
        option::kIntrinsicsWithForm);
  };
  switch (diagnosis.finding) {
    case Finding::focal_length:
      return lens_advice("focal length");
    case Finding::principal_point:
      return lens_advice("principal point");
    case Finding::shift:
      return fmt::format(
          "the poses seem shifted by {} frame{}, as each frame fits the pose that far {} its own: "
          "mend their order or their timestamps",
          std::abs(best.shift), std::abs(best.shift) == 1 ? "" : "s",
          best.shift < 0 ? "before" : "after");
    case Finding::other_reading:
      return reading_advice(input, best);
    case Finding::unclear_reading:
      return compose(
          "the poses may be in another convention or unit, but none clearly fits alone; "
          "{}{}",
          reading_advice(input, best),
          diagnosis.rival ? " (" + to_text(*diagnosis.rival) + " fits as well)" : "");
    default:
      return "the poses are likeliest to be wrong, as no other convention, scale, focal length or "
             "shift fits: give this camera's own poses";
  }
}

Message refusal(const CheckInput& input, const Diagnosis& diagnosis) {
  const std::string symptom =
      diagnosis.given_gap
          ? fmt::format("disagree by {:.2g}% of their depth", 100 * *diagnosis.given_gap)
          : "do not even overlap";
  return compose("at their poses, the frames {}; {}", symptom, advice(input, diagnosis));
}

// The usual depth scale that explains the reading's, if one does.
std::optional<double> likely_scale(const CheckInput& input, const Hypothesis& reading,
                                   double depth) {
  const std::optional<double> usual = usual_scale_near(input.depth_scale * reading.scale);
  if (reading.scale == 1 || !usual) return std::nullopt;
  const double scene = depth * input.depth_scale / *usual;
  return scene > kNearestScene && scene < kFarthestScene ? usual : std::nullopt;
}

// Returns false where the reading is not one to take without asking.
bool correct(const CheckInput& input, const Hypothesis& reading, double depth,
             CheckResult& result) {
  if (reading.convention != input.convention && input.convention_is_stated) return false;
  if (reading.scale != 1) {
    const std::optional<double> usual = likely_scale(input, reading, depth);
    if (!usual || input.depth_scale_is_stated) return false;
    result.depth_scale = *usual;
    result.corrections.push_back(fmt::format(
        "depth is read at {:g} units a metre, not {:g}, since only then do the frames agree",
        *usual, input.depth_scale));
  }
  if (reading.convention != input.convention) {
    result.convention = reading.convention;
    result.corrections.push_back(
        fmt::format("poses are read as {}, not {}, since only then do the frames agree",
                    to_text(reading.convention), to_text(input.convention)));
  }
  return true;
}

}  // namespace

CheckResult check_frames(const CheckInput& input) {
  Sampler sampler(input);
  const Hypothesis given{input.convention};
  Evidence evidence = sampler.gather(given, kFewGroups);
  Diagnosis diagnosis{Finding::agree, given};
  if (const std::optional<double> gap =
          gap_if_unsuspicious(evidence, input.convention, input.threads)) {
    diagnosis.best_gap = gap;
  } else {
    evidence = sampler.gather(given, kManyGroups);
    diagnosis = diagnose(evidence, input.convention, input.has_quaternions);
  }
  if (diagnosis.finding == Finding::other_reading && diagnosis.best.scale != 1) {
    // The wrong scale chose frames that are too near to each other, or too far.
    evidence = sampler.gather(diagnosis.best, kManyGroups);
    diagnosis.best = with_best_scale(evidence, diagnosis.best);
  }

  CheckResult result;
  result.finding = diagnosis.finding;
  result.convention = input.convention;
  result.depth_scale = input.depth_scale;
  if (diagnosis.finding == Finding::no_overlap) return result;
  if (diagnosis.finding != Finding::agree &&
      !(diagnosis.finding == Finding::other_reading &&
        correct(input, diagnosis.best, sampler.depth(), result))) {
    result.refusal = refusal(input, diagnosis);
    result.blames_camera = diagnosis.finding == Finding::focal_length ||
                           diagnosis.finding == Finding::principal_point ||
                           likely_scale(input, diagnosis.best, sampler.depth());
    return result;
  }
  result.gap = diagnosis.best_gap;
  result.confirms_scale = confirms_scale(evidence, diagnosis.best);
  if (input.rival_intrinsics) {
    Hypothesis rival = diagnosis.best;
    rival.lens = LensChange::between(input.intrinsics, *input.rival_intrinsics);
    result.rules_out_rival = fits_better(evidence, diagnosis.best, rival);
  }
  return result;
}

}  // namespace voxweld::scan_io
