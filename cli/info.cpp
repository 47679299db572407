#include <fmt/core.h>

#include "cli/console.hpp"
#include "cli/fuse_run.hpp"
#include "cli/spelling.hpp"
#include "cli/subcommands.hpp"
#include "io/output/map_file.hpp"

namespace voxweld::cli {
namespace {

std::string describe(const Intrinsics& camera, const Message& source) {
  return fmt::format("fx {:g}, fy {:g}, cx {:g}, cy {:g} ({})", camera.fx, camera.fy, camera.cx,
                     camera.cy, with_flags(source));
}

void describe_map(const std::filesystem::path& file) {
  const Voxels map = io::read_map_file(file);
  print_row("Voxel size", fmt::format("{:g} m", map.voxel_size));
  print_row("Truncation", fmt::format("{:g} m", map.truncation));
  print_row("Blocks", fmt::format("{}, {} colour", map.blocks.size(),
                                  map.colors.empty() ? "without" : "with"));
  print_row("Viewpoints", fmt::format("{}", map.viewpoints.size()));
  print_row("Unpacked", in_binary_units(map.voxels.size() * sizeof(Voxel) +
                                        map.colors.size() * sizeof(VoxelColor)));
}

void describe_scan(const InfoArguments& arguments) {
  const Scan opened = open_scan(arguments.input, arguments.scan);
  const ScanInfo& scan = opened.info();
  print_scan(scan);
  print_row("Depth range",
            scan.farthest_depth == 0
                ? "the first frame has no reading"
                : fmt::format("{:.3g} to {:.3g} m, median {:.3g} m, in the first frame",
                              scan.nearest_depth, scan.farthest_depth, scan.median_depth));
  print_row("Poses", scan.has_poses() ? fmt::format("{} of {} ({})", scan.posed_frames,
                                                    counted(scan.selected_frames, "frame"),
                                                    with_flags(scan.poses_source))
                                      : "none, so the camera will be tracked");
  for (const Message& warning : opened.warnings()) print_warning(with_flags(warning));
}

}  // namespace

void print_scan(const ScanInfo& scan) {
  const std::string selection =
      scan.selected_frames < scan.total_frames ? fmt::format("{} of ", scan.selected_frames) : "";
  print_row("Layout", scan.layout);
  print_row("Depth", fmt::format("{}{} of {}x{}", selection, counted(scan.total_frames, "frame"),
                                 scan.width, scan.height));
  print_row("Intrinsics", describe(scan.intrinsics, scan.intrinsics_source));
  print_row("Depth scale", fmt::format("{:g} units a metre ({})", scan.depth_scale,
                                       with_flags(scan.depth_scale_source)));
  std::string color =
      scan.color_width > 0 ? fmt::format("{}x{}", scan.color_width, scan.color_height) : "none";
  if (scan.color_width > 0 && scan.color_intrinsics) {
    color += ", " + describe(*scan.color_intrinsics, scan.color_intrinsics_source);
  }
  print_row("Colour", color);
}

void info(const InfoArguments& arguments) {
  std::error_code ignored;
  if (arguments.input.empty()) {
    for (const Device& device : devices()) print_row(device.name, device.description);
  } else if (std::filesystem::is_regular_file(arguments.input, ignored)) {
    describe_map(arguments.input);
  } else {
    describe_scan(arguments);
  }
}

}  // namespace voxweld::cli
