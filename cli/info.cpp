#include <fmt/core.h>

#include <utility>

#include "cli/console.hpp"
#include "cli/spelling.hpp"
#include "cli/subcommands.hpp"
#include "cli/summary.hpp"
#include "io/message.hpp"
#include "io/output/map_file.hpp"
#include "io/scan/archives/archive.hpp"

namespace voxweld::cli {
namespace {

void describe_map(const std::filesystem::path& file) {
  const Voxels map = io::read_map_file(file);
  print_row("Voxel size", fmt::format("{:g} m", map.voxel_size));
  print_row("Truncation", fmt::format("{:g} m", map.truncation));
  print_row("Blocks", fmt::format("{}, {} colour", map.blocks.size(),
                                  map.colors.empty() ? "without" : "with"));
  std::string world = fmt::format("its own, tracked ({:016x})", map.world);
  if (map.world == kGivenWorld) world = "that of the given poses";
  if (map.world == kUnknownWorld) world = "not recorded";
  print_row("World frame", world);
  if (map.origin != std::array<double, 3>{}) print_origin(map.origin);
  if (const OccupancyGrid& space = map.free_space; space.cell_size > 0)
    print_row("Free space", fmt::format("{} of cells of {:g} m",
                                        counted(space.blocks.size(), "block"), space.cell_size));
  print_row("Viewpoints", fmt::format("{}", map.viewpoints.size()));
  print_row("Unpacked",
            in_binary_units((map.voxels.size() + map.free_space.cells.size()) * sizeof(Voxel) +
                            map.colors.size() * sizeof(VoxelColor)));
}

void describe(const io::FrameSource& opened) {
  const ScanInfo& scan = opened.info();
  print_scan(scan);
  if (opened.length())
    print_row("Depth range",
              scan.farthest_depth == 0
                  ? "the first frame has no reading"
                  : fmt::format("{:.3g} to {:.3g} m, median {:.3g} m, in {}", scan.nearest_depth,
                                scan.farthest_depth, scan.median_depth,
                                io::is_lidar(scan) ? "some scans" : "the first frame"));
  print_row("Poses", scan.has_poses() ? fmt::format("{} of {} ({})", scan.posed_frames,
                                                    counted(scan.selected_frames, "frame"),
                                                    with_flags(scan.poses_source))
                                      : "none, so the camera will be tracked");
  for (const Message& warning : opened.warnings()) print_warning(with_flags(warning));
}

void describe_scan(const InfoOptions& options) try {
  describe(*io::open_source(options.input, options.scan));
} catch (const Error&) {
  // What the check refuses is described all the same, since that shows the cause best.
  ScanOptions unchecked = options.scan;
  if (std::exchange(unchecked.check, false)) describe(*io::open_source(options.input, unchecked));
  throw;
}

}  // namespace

void info(const InfoOptions& options) {
  std::error_code ignored;
  if (options.input.empty()) {
    for (const Device& device : devices()) print_row(device.name, device.description);
  } else if (std::filesystem::is_regular_file(options.input, ignored) &&
             !scan_io::is_recording(options.input.string())) {
    describe_map(options.input);
  } else {
    describe_scan(options);
  }
}

}  // namespace voxweld::cli
