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

struct JsonCameras {
  std::vector<JsonCamera> good;
  std::vector<std::string> faults;
};

JsonCameras read_cameras(const Folder& folder) {
  JsonCameras cameras;
  for (const std::string& path : folder.files_ending({".json"})) {
    try {
      if (std::optional<JsonCamera> found = parse_file(path, parse_json_camera)) {
        found->camera.source = file_name(path);
        cameras.good.push_back(*found);
      }
    } catch (const Error& error) {
      cameras.faults.emplace_back(error.what());
    }
  }
  return cameras;
}

Camera choose(const JsonCameras& cameras, Size size, Warnings& warnings) {
  if (cameras.good.empty() && !cameras.faults.empty()) throw Error(cameras.faults[0]);
  for (const std::string& fault : cameras.faults) warnings.push_back("ignored " + fault);
  std::vector<Camera> candidates;
  candidates.reserve(cameras.good.size());
  for (const JsonCamera& found : cameras.good) candidates.push_back(found.camera);
  return choose_camera(candidates, size, warnings);
}

// Files for another image size are stale, unless they are all there is.
std::optional<DepthScale> saved_scale(const std::vector<JsonCamera>& cameras, Size size) {
  const auto is_current = [&](const JsonCamera& found) { return fits(found.camera, size); };
  const bool any_is_current = std::any_of(cameras.begin(), cameras.end(), is_current);
  std::optional<DepthScale> scale;
  for (const JsonCamera& found : cameras) {
    if (!found.depth_scale || (any_is_current && !is_current(found))) continue;
    if (!scale) scale = {*found.depth_scale, found.camera.source};
    if (!agree(scale->units_per_metre, *found.depth_scale)) {
      throw Error(fmt::format("the depth scales in {} ({:g}) and in {} ({:g}) differ",
                              scale->source, scale->units_per_metre, found.camera.source,
                              *found.depth_scale));
    }
  }
  return scale;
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
  const JsonCameras cameras = read_cameras(folder);

  listing.layout = cameras.good.empty() ? "plain folder" : "Open3D";
  listing.set_depth(depth, numbers_within(color, depth));
  listing.set_color(color);
  listing.camera = [cameras](std::size_t, Size size, Warnings& warnings) {
    return choose(cameras, size, warnings);
  };
  listing.depth_scale = [cameras](Size size) { return saved_scale(cameras.good, size); };
  listing.poses = [folder](const Listing& self, Warnings& warnings) {
    return read_log(folder, self, warnings);
  };
  return listing;
}

}  // namespace voxweld::scan_io
