#include "io/scan/survey_poses.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "io/scan/check/check.hpp"
#include "io/scan/pose_convention.hpp"
#include "io/scan/pose_list.hpp"
#include "io/scan/read_ahead.hpp"

namespace voxweld::scan_io {
namespace {

// Returns nothing for a frame that is faulty, which the run itself will name.
std::vector<std::optional<DepthSample>> sample_frames(const Survey& survey,
                                                      std::span<const std::size_t> positions,
                                                      std::size_t first_position, Pixels& first) {
  struct Memory {
    Pixels pixels;
    Scratch scratch;
  };
  const FrameReader& reader = survey.reader;
  const auto sample = [&](std::size_t index, Memory& memory) -> std::optional<DepthSample> {
    const std::size_t position = positions[index];
    try {
      const FrameFiles& files = reader.listing.frames[position];
      if (position == first_position && files.weight.empty() && files.mask.empty()) {
        return DepthSample(reader.frame_of(position, first));
      }
      return DepthSample(reader.read_geometry(position, memory.pixels, memory.scratch));
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  ReadAhead<std::optional<DepthSample>, Memory> workers(positions.size(), survey.threads,
                                                        positions.size(), sample);
  std::vector<std::optional<DepthSample>> samples;
  while (auto next = workers.take()) samples.push_back(std::move(*next));
  return samples;
}

// A convention or a scale holds for the whole scan, so every selection of it gets the same answer.
// But poses may be bad in one part only, and a selection may be there to avoid that part.
CheckResult check_scan(const Survey& survey, CheckInput input) {
  CheckResult whole = check_frames(input);
  const bool may_be_local = whole.finding == Finding::poses || whole.finding == Finding::shift;
  if (!may_be_local || survey.frames.size() == input.poses.size()) return whole;
  std::vector<std::size_t> selected;
  selected.reserve(survey.frames.size());
  for (const SelectedFrame& frame : survey.frames) selected.push_back(frame.position);
  input.among = selected;
  return check_frames(input);
}

// Throws if the input is wrong. A tracked camera can do without poses, so it loses them instead.
std::optional<CheckResult> accepted(CheckResult result, Survey& survey, const ScanOptions& options,
                                    const Message& source) {
  if (result.refusal.empty()) return result;
  if (options.poses == PoseUse::optional && !result.blames_camera) {
    survey.warnings.push_back(compose("{} is no reference: {}", source, result.refusal));
    return std::nullopt;
  }
  throw Error(compose(
      "{}: {}{}; {} takes the input as it is", source, result.refusal,
      result.blames_camera ? Message() : compose(", or give {} to do without", option::kTrack),
      option::kNoCheck));
}

void apply_corrections(const CheckResult& result, Survey& survey) {
  ScanInfo& info = survey.info;
  info.disagreement = result.gap;
  info.corrections = result.corrections;
  if (result.depth_scale == info.depth_scale) return;
  for (double* depth : {&info.nearest_depth, &info.median_depth, &info.farthest_depth}) {
    *depth *= info.depth_scale / result.depth_scale;
  }
  info.depth_scale = survey.reader.depth_scale = result.depth_scale;
  info.depth_scale_source = "found by the check";
}

// Every frame takes part, so that every selection of them gets the same answer.
void align_depth(Survey& survey, const ScanOptions& options, const Poses& poses,
                 CheckInput& input) {
  FrameReader& reader = survey.reader;
  const Listing& listing = reader.listing;
  const bool has_own_poses = listing.landmarks && options.poses_file.empty();
  const auto landmarks = has_own_poses ? listing.landmarks(listing) : std::vector<Landmarks>();
  // The check bears with small errors of scale, and may find the convention and the unit first.
  PoseConvention convention = poses.convention;
  const double stated_scale = reader.depth_scale;
  if (options.check && landmarks.empty()) {
    if (const CheckResult early = check_frames(input); early.refusal.empty()) {
      convention = early.convention;
      reader.depth_scale = early.depth_scale;
    }
  }
  const std::vector<std::optional<Pose>> path =
      read_all(poses, reader, convention, survey.threads).poses;
  std::vector<std::size_t> positions(path.size());
  std::iota(positions.begin(), positions.end(), 0);
  const std::vector<std::optional<DepthSample>> samples = input.sample(positions);
  if (landmarks.empty()) {
    const std::vector<DepthFit> fits = fit_to_neighbours(samples, path);
    reader.fits.assign(fits.begin(), fits.end());
  } else {
    for (const std::size_t i : positions) {
      reader.fits.push_back(samples[i] && path[i] ? fit_to_landmarks(samples[i].value(),
                                                                     path[i].value(), landmarks[i])
                                                  : DepthFit());
    }
    input.depth_scale_is_stated = true;
    survey.has_metres = false;
  }
  for (std::optional<DepthFit>& fit : reader.fits) {
    if (fit) fit->shift *= reader.depth_scale;
  }
  reader.depth_scale = stated_scale;
}

// Views far apart are no fault, but poses in a small unit look the same where the check is blind.
void warn_of_long_steps(Survey& survey, const PoseList& list) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < list.poses.size(); ++i) {
    const std::optional<Pose>& from = list.poses[i - 1];
    const std::optional<Pose>& to = list.poses[i];
    if (!from || !to) continue;
    const auto [x, y, z] = (from->inverse() * *to).translation();
    steps.push_back(std::hypot(x, y, z));
  }
  if (steps.empty() || survey.info.median_depth == 0) return;
  std::ranges::sort(steps);
  if (const double usual = steps[steps.size() / 2];
      usual > std::max(2.0, survey.info.farthest_depth)) {
    survey.warnings.push_back(fmt::format(
        "the camera moves {:.3g} m between frames, farther than it sees; poses must be in metres",
        usual));
  }
}

}  // namespace

Assurance settle_poses(Survey& survey, const ScanOptions& options, std::size_t first_position,
                       Pixels& first) {
  const FrameReader& reader = survey.reader;
  Poses poses;
  PoseList list;
  try {
    poses = find_poses(survey, options);
    if (poses.source.empty()) return {};
    list = read_all(poses, reader, {}, survey.threads);
    require_a_pose(survey, list);
  } catch (const Error& error) {
    if (options.align_depth) {
      throw Error(compose("{}; {} needs them, so give {}", error.message(), option::kAlignDepth,
                          option::kPosesFile));
    }
    if (options.poses != PoseUse::optional || !options.poses_file.empty()) {
      throw Error(compose("{}; give {} to do without, or {} with a pose for each frame",
                          error.message(), option::kTrack, option::kPosesFile));
    }
    survey.warnings.push_back(compose("the scan's poses are ignored: {}", error.message()));
    return {};
  }

  const std::optional<Doubt>& doubt = reader.camera.doubt;
  CheckInput input{
      .poses = list.poses,
      .sample =
          [&](auto positions) { return sample_frames(survey, positions, first_position, first); },
      .convention = poses.convention,
      .has_quaternions = poses.has_quaternions,
      .intrinsics = reader.camera.intrinsics,
      .depth_scale = reader.depth_scale,
      .convention_is_stated = options.pose_convention.has_value(),
      .depth_scale_is_stated = !survey.depth_scale_is_default,
      .rival_intrinsics = doubt ? std::optional(doubt->rival) : std::nullopt,
      .threads = survey.threads};
  if (options.align_depth) align_depth(survey, options, poses, input);
  Assurance assurance;
  if (options.check) {
    const auto result = accepted(check_scan(survey, input), survey, options, poses.source);
    if (!result) return {};
    apply_corrections(*result, survey);
    poses.convention = result->convention;
    assurance = {result->confirms_scale, result->rules_out_rival};
  }
  // Poses are converted before they are interpolated, so they are read again.
  if (poses.convention != PoseConvention())
    list = read_all(poses, reader, poses.convention, survey.threads);
  survey.poses_have_y_up = poses.y_up;
  survey.up = poses.up;
  survey.info.poses_source = poses.source;
  survey.info.pose_convention = poses.convention;
  hand_out(list, survey, options);
  if (!survey.info.disagreement) warn_of_long_steps(survey, list);
  return assurance;
}

}  // namespace voxweld::scan_io
