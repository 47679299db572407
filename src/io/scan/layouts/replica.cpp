#include "io/scan/calibration.hpp"
#include "io/scan/listing.hpp"
#include "io/scan/pose_matching.hpp"

// Replica as NICE-SLAM ships it: results/depthN.png, results/frameN.jpg, traj.txt, and
// cam_params.json in the parent folder.
namespace voxweld::scan_io {
namespace {

constexpr double kUnitsPerMetre = 6553.5;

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
  std::string saved = folder.file({"cam_params.json"});
  if (saved.empty()) saved = folder.parent().file({"cam_params.json"});
  set_calibration(listing, folder, {saved.empty() ? Paths() : Paths{saved}, {}, kUnitsPerMetre});
  set_pose_file(listing, trajectory);
  return listing;
}

}  // namespace voxweld::scan_io
