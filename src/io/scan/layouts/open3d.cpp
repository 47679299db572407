#include <fmt/core.h>

#include <algorithm>

#include "io/scan/json_files.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_matching.hpp"
#include "io/scan/table.hpp"

// Open3D's folders, from Redwood, RealSense or Azure Kinect: depth/, color/, a JSON camera of any
// name and perhaps .log poses.
namespace voxweld::scan_io {
namespace {

bool has_open3d_camera(const Folder& folder) {
  return std::ranges::any_of(folder.files_ending({".json"}), [](const std::string& path) {
    try {
      return parse_file(path, parse_json_camera).camera.has_value();
    } catch (const Error&) {
      return false;
    }
  });
}

// Tells poses from a program's messages: they start with three numbers, then four.
bool is_pose_log(const std::string& path) {
  try {
    return parse_file(path, [](std::string_view text) {
      const std::vector<Row> rows = parse_table(text).rows;
      return rows.size() > 1 && rows[0].fields.size() == 3 && rows[1].fields.size() == 4 &&
             to_number(rows[0].fields[2]);
    });
  } catch (const Error&) {
    return false;
  }
}

Poses read_log(const Folder& folder, const Listing& listing, Warnings& warnings) {
  const std::string preferred = folder.file({"trajectory.log"});
  if (!preferred.empty()) return read_poses(preferred, listing, warnings);
  Paths logs;
  for (const std::string& path : folder.files_ending({".log"})) {
    if (is_pose_log(path)) {
      logs.push_back(path);
    } else {
      warnings.push_back(fmt::format("ignored {}, which holds no poses", file_name(path)));
    }
  }
  if (logs.size() > 1) throw Error("there are several pose files: " + name_some(logs));
  return logs.empty() ? Poses() : read_poses(logs[0], listing, warnings);
}

// Colour images beyond either end are usual, and no sign of a missing frame.
std::vector<double> numbers_within(const Sequence& color, const Sequence& depth) {
  if (color.clock() != Clock::frame_numbers || !color.has(depth.stamps().front())) return {};
  std::vector<double> numbers = color.stamps();
  std::erase_if(numbers, [&](double number) {
    return number < depth.stamps().front() || number > depth.stamps().back();
  });
  return numbers;
}

}  // namespace

std::optional<Listing> list_open3d(const Folder& folder) {
  Listing listing;
  const Sequence depth(depth_images(folder.subfolder({"depth"})), listing.warnings);
  if (depth.empty()) return std::nullopt;
  const Sequence color =
      listing.color_sequence(color_images(folder.subfolder({"color", "image", "rgb", "images"})));

  listing.layout = has_open3d_camera(folder) ? "Open3D" : "plain folder";
  listing.set_depth(depth, numbers_within(color, depth));
  listing.set_color(color);
  listing.poses = [folder](const Listing& self, Warnings& warnings) {
    return read_log(folder, self, warnings);
  };
  return listing;
}

}  // namespace voxweld::scan_io
