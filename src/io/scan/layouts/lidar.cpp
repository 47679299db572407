// A LiDAR's scans, one to a file: KITTI's odometry sequences, or any folder of clouds.
#include <algorithm>

#include "io/scan/companions.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_matching.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

/// Of the commonest kind. A lone cloud, or one without a number, is more likely a result.
Paths clouds_in(const Folder& folder) {
  Paths most;
  for (const std::string_view suffix : {".bin", ".pcd", ".ply"}) {
    Paths files = folder.files_ending({suffix});
    std::erase_if(files, [](const std::string& path) { return !number_in(path); });
    if (files.size() > most.size()) most = std::move(files);
  }
  return most;
}

/// KITTI's `Tr`.
std::optional<Pose> parse_mount(std::string_view text) {
  for (text = plain_text(text); !text.empty();) {
    const std::vector<std::string_view> fields = split_line(take_line(text));
    if (fields.empty() || (lower_case(fields[0]) != "tr:" && lower_case(fields[0]) != "tr"))
      continue;
    std::vector<double> numbers;
    for (const std::string_view field : std::span(fields).subspan(1)) {
      const std::optional<double> number = to_number(field);
      if (!number) throw Error(fmt::format("{} in Tr is not a number", quote(field)));
      numbers.push_back(*number);
    }
    if (numbers.size() != 12) throw Error(fmt::format("Tr has {} numbers, not 12", numbers.size()));
    return pose_from_numbers(numbers);
  }
  return std::nullopt;
}

void use_times(Listing& listing, const std::string& path) {
  const std::vector<double> times =
      parse_file(path, [](std::string_view text) { return parse_table(text).numbers(); });
  if (times.size() != listing.frames.size() || !std::ranges::is_sorted(times)) {
    listing.warnings.push_back(
        fmt::format("times.txt is not used: it is to have a rising time for each of {} scans",
                    listing.frames.size()));
    return;
  }
  for (std::size_t i = 0; i < times.size(); ++i) listing.frames[i].timestamp = times[i];
  listing.clock = Clock::seconds;
}

Listing list_clouds(const Folder& folder, const Paths& clouds) {
  Listing listing;
  listing.is_lidar = true;
  listing.layout = has_suffix(clouds[0], ".bin") ? "KITTI" : "LiDAR clouds";
  listing.set_depth(Sequence(clouds, listing.warnings));
  if (const std::string times = folder.file({"times.txt"}); !times.empty())
    use_times(listing, times);
  listing.lidar_mount = [calibration = folder.file({"calib.txt"})] {
    return calibration.empty() ? std::nullopt : parse_file(calibration, parse_mount);
  };
  listing.poses = [folder](const Listing& self, Warnings& warnings) {
    Poses poses = poses_in(folder, self, false, warnings);
    if (!poses.source.empty() || folder.parent().real_name() != "sequences") return poses;
    const std::string path = folder.parent().parent().subfolder({"poses"}).file(
        {lower_case(folder.real_name()) + ".txt"});
    return path.empty() ? poses : read_poses(path, self, warnings);
  };
  return listing;
}

}  // namespace

std::optional<Listing> list_kitti(const Folder& folder) {
  Paths clouds = clouds_in(folder.subfolder({"velodyne", "lidar"}));
  if (clouds.empty()) clouds = clouds_in(folder.subfolder({"velodyne_points"}).subfolder({"data"}));
  return clouds.empty() ? std::nullopt : std::optional(list_clouds(folder, clouds));
}

std::optional<Listing> list_lidar(const Folder& folder) {
  Paths clouds = clouds_in(folder);
  if (clouds.size() < 2)
    clouds = clouds_in(folder.subfolder({"points", "clouds", "scans", "pcd", "ply", "data"}));
  return clouds.size() < 2 ? std::nullopt : std::optional(list_clouds(folder, clouds));
}

}  // namespace voxweld::scan_io
