#include "io/scan/lidar/poses.hpp"

#include <algorithm>
#include <cmath>

#include "io/scan/lidar/overlap.hpp"
#include "io/scan/pose_convention.hpp"
#include "io/scan/pose_list.hpp"

namespace voxweld::scan_io {
namespace {

constexpr std::size_t kPairs = 4;
constexpr std::size_t kMostScansApart = 50;
// Two scans are compared once the sensor has moved their points by this share of their range.
constexpr double kBaseline = 0.25;
constexpr double kLeastBaseline = 0.1;
// Another reading must fit this many times better to replace the stated one.
constexpr double kClearlyBetter = 1.25;

/// One way to read the stored poses.
struct Reading {
  PoseConvention convention;
  /// Takes the LiDAR's frame to the one whose poses they are.
  Pose mount;
  std::string mount_text;
  /// Of the cells that tell of a motion, and of all.
  double overlap = 0, whole_overlap = 0;

  [[nodiscard]] PoseList poses(const Poses& stored, const FrameReader& reader) const {
    PoseList list = read_all(stored, reader, convention);
    for (std::optional<Pose>& pose : list.poses) {
      if (pose) pose = *pose * mount;
    }
    return list;
  }
};

/// The likeliest first.
std::vector<Reading> readings_of(const Poses& stored, const Listing& listing,
                                 const ScanOptions& options) {
  std::vector<Reading> readings{{stored.convention, {}, "the LiDAR's"}};
  if (const std::optional<Pose> mount = listing.lidar_mount()) {
    readings.insert(options.poses_file.empty() ? readings.begin() : readings.end(),
                    {stored.convention, *mount, "the camera's, by Tr in calib.txt"});
  } else if (listing.layout == "KITTI") {
    readings.push_back(
        {stored.convention,
         Pose::from_matrix({0, -1, 0, 0, 0, 0, -1, -0.054, 1, 0, 0, -0.292, 0, 0, 0, 1}),
         "the camera's, about where KITTI has it, since there is no Tr in calib.txt"});
  }
  const auto also_try = [&](bool PoseConvention::*aspect) {
    for (std::size_t i = 0, count = readings.size(); i < count; ++i) {
      Reading other = readings[i];
      other.convention.*aspect = !(other.convention.*aspect);
      readings.push_back(other);
    }
  };
  if (options.pose_convention) return readings;
  also_try(&PoseConvention::world_to_camera);
  if (stored.has_quaternions && !stored.header_has_w_first) also_try(&PoseConvention::w_first);
  return readings;
}

struct Pair {
  std::size_t first, second;
  CloudCells first_cells, second_cells, changes;
  /// Whether the beams seem to come from the poses' places, and not from zero.
  bool is_in_world;
};

std::vector<Pair> pairs_of(const Survey& survey, const PoseList& list) {
  const auto& poses = list.poses;
  const double range = survey.info.median_depth;
  const auto shift = [&](std::size_t from, std::size_t to) {
    const Pose step = poses[from].value().inverse() * poses[to].value();
    const auto length = [](const auto& v) { return std::hypot(v[0], v[1], v[2]); };
    return length(step.translation()) / range + length(step.rotation_vector());
  };
  std::vector<Pair> pairs;
  for (std::size_t first = 0; first < poses.size(); first += poses.size() / kPairs + 1) {
    std::size_t second = first;
    const std::size_t end = std::min(poses.size(), first + kMostScansApart);
    for (std::size_t i = first + 1; poses[first] && i < end && shift(first, second) < kBaseline;
         ++i)
      second = poses[i] ? i : second;
    if (second == first || shift(first, second) < kLeastBaseline) continue;
    try {
      const Cloud before = read_cloud(survey.reader.listing.frames[first].depth);
      const Cloud after = read_cloud(survey.reader.listing.frames[second].depth);
      const CloudCells cells(before, range), later(after, range);
      pairs.push_back(
          {first, second, cells, later, cells.changes_in(later),
           likeness_of_directions(before, poses[first].value(), after, poses[second].value()) >
               1.1 * likeness_of_directions(before, {}, after, {})});
    } catch (const Error&) {
      continue;  // The run will name it.
    }
  }
  return pairs;
}

Reading checked(std::vector<Reading> readings, const Poses& stored, Survey& survey) {
  const std::vector<Pair> pairs = pairs_of(survey, readings[0].poses(stored, survey.reader));
  if (pairs.empty()) return readings[0];
  Reading best;
  for (Reading& reading : readings) {
    const PoseList list = reading.poses(stored, survey.reader);
    for (const Pair& pair : pairs) {
      const Pose motion = list.poses[pair.first].value_or(Pose()).inverse() *
                          list.poses[pair.second].value_or(Pose());
      reading.overlap +=
          pair.first_cells.overlap(pair.changes, motion) / static_cast<double>(pairs.size());
      reading.whole_overlap +=
          pair.first_cells.overlap(pair.second_cells, motion) / static_cast<double>(pairs.size());
    }
    // Between plain walls the changes may all be traffic, which fits a motion backwards.
    if (reading.overlap >= kClearlyBetter * best.overlap &&
        reading.whole_overlap >= 1.05 * best.whole_overlap)
      best = reading;
  }
  const bool are_in_world =
      2 * std::ranges::count_if(pairs, &Pair::is_in_world) > std::ssize(pairs);
  if (are_in_world || (best.overlap < kLeastOverlap && best.whole_overlap < 0.5)) {
    throw Error(compose(
        "{}: {}. Each scan is to be in the LiDAR's frame, and each pose the LiDAR's, in metres. "
        "Mend that, or give {} to do without; {} takes the input as it is",
        stored.source,
        are_in_world
            ? "the scans are at these poses already"
            : fmt::format("at these poses the scans overlap by {:.0f}%", 100 * best.overlap),
        option::kTrack, option::kNoCheck));
  }
  survey.info.disagreement = 1 - std::max(best.overlap, best.whole_overlap);
  if (best.convention != readings[0].convention || best.mount != readings[0].mount) {
    survey.info.corrections.push_back(
        fmt::format("the poses are read as {} and {}; as stated, the scans overlap by {:.0f}%",
                    to_text(best.convention), best.mount_text, 100 * readings[0].overlap));
  }
  return best;
}

}  // namespace

void settle_lidar_poses(Survey& survey, const ScanOptions& options) {
  const Poses stored = find_poses(survey, options);
  if (stored.source.empty()) return;
  std::vector<Reading> readings = readings_of(stored, survey.reader.listing, options);
  const Reading reading =
      options.check ? checked(std::move(readings), stored, survey) : readings[0];
  const PoseList list = reading.poses(stored, survey.reader);
  require_a_pose(survey, list);
  survey.info.poses_source = stored.source;
  survey.info.pose_convention = reading.convention;
  hand_out(list, survey, options);
}

}  // namespace voxweld::scan_io
