#include "io/scan/json_files.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_matching.hpp"

// Replica as NICE-SLAM ships it: results/depthN.png, results/frameN.jpg, traj.txt, and
// cam_params.json in the parent folder.
namespace voxweld::scan_io {
namespace {

constexpr double kUnitsPerMetre = 6553.5;

Paths starting_with(Paths paths, std::string_view prefix) {
  std::erase_if(paths, [&](const std::string& path) {
    return !lower_case(file_name(path)).starts_with(prefix);
  });
  return paths;
}

std::optional<JsonCamera> find_camera(const Folder& folder) {
  std::string path = folder.file({"cam_params.json"});
  const bool is_above = path.empty();
  if (is_above) path = folder.parent().file({"cam_params.json"});
  if (path.empty()) return std::nullopt;
  std::optional<JsonCamera> found = parse_file(path, parse_json_camera);
  if (!found) throw Error(path + ": it has no \"camera\" with \"fx\"");
  found->camera.source = (is_above ? "../" : "") + file_name(path);
  return found;
}

}  // namespace

std::optional<Listing> list_replica(const Folder& folder) {
  const Folder results = folder.subfolder({"results"});
  const Paths depth = starting_with(results.files_ending({".png"}), "depth");
  const std::string trajectory = folder.file({"traj.txt"});
  // Any scan may have a folder of results.
  if (depth.empty() || (trajectory.empty() && folder.subfolder({"depth"}).exists())) {
    return std::nullopt;
  }

  Listing listing;
  listing.layout = "Replica";
  const Sequence color = listing.color_sequence(starting_with(color_images(results), "frame"));
  listing.set_depth(Sequence(depth, listing.warnings), color.stamps());
  listing.set_color(color);
  listing.camera = [folder](std::size_t, Size size, Warnings& warnings) {
    const std::optional<JsonCamera> found = find_camera(folder);
    if (!found) throw Error("the scan has no intrinsics: ../cam_params.json is missing");
    return choose_camera({found->camera}, size, warnings);
  };
  listing.depth_scale = [folder](Size) {
    const std::optional<JsonCamera> found = find_camera(folder);
    if (found && found->depth_scale) return DepthScale{*found->depth_scale, found->camera.source};
    return DepthScale{kUnitsPerMetre, "the Replica layout's default"};
  };
  set_pose_file(listing, trajectory);
  return listing;
}

}  // namespace voxweld::scan_io
