#include "cli/summary.hpp"

#include <fmt/format.h>

#include <string>
#include <vector>

#include "cli/console.hpp"
#include "cli/spelling.hpp"
#include "io/message.hpp"
#include "io/scan/pose_convention.hpp"

namespace voxweld::cli {
namespace {

constexpr std::size_t kStretchesPrinted = 20;

std::string describe(const std::vector<job::LostStretch>& stretches) {
  std::vector<std::string> parts;
  for (const job::LostStretch& stretch : stretches) {
    if (parts.size() == kStretchesPrinted) {
      parts.push_back(
          fmt::format("and {} more, which --report lists", stretches.size() - parts.size()));
      break;
    }
    parts.push_back(stretch.frames == 1 ? fmt::to_string(stretch.first)
                                        : fmt::format("{} to {}", stretch.first, stretch.last));
  }
  return fmt::format("frames {}", fmt::join(parts, ", "));
}

std::string describe(const Intrinsics& camera, const Message& source) {
  return fmt::format("fx {:g}, fy {:g}, cx {:g}, cy {:g} ({})", camera.fx, camera.fy, camera.cx,
                     camera.cy, with_flags(source));
}

void print_lidar(const ScanInfo& scan, const std::string& selection) {
  print_row("LiDAR", fmt::format("{}{}, the first of {}", selection,
                                 counted(scan.total_frames, "scan"), counted(scan.width, "point")));
  if (scan.disagreement)
    print_row("Check", fmt::format("the scans overlap by {:.0f}% at their poses",
                                   100 * (1 - *scan.disagreement)));
  for (const std::string& correction : scan.corrections) print_row("Corrected", correction);
}

}  // namespace

void print_origin(const std::array<double, 3>& origin) {
  print_row("Origin", fmt::format("({}), in map coordinates", fmt::join(origin, ", ")));
}

void print_scan(const ScanInfo& scan) {
  const std::string selection =
      scan.selected_frames < scan.total_frames ? fmt::format("{} of ", scan.selected_frames) : "";
  print_row("Layout", scan.layout);
  if (io::is_lidar(scan)) return print_lidar(scan, selection);
  const std::string frames = scan.total_frames > 0 ? counted(scan.total_frames, "frame") : "frames";
  print_row("Depth", fmt::format("{}{} of {}x{}", selection, frames, scan.width, scan.height));
  print_row("Intrinsics", describe(scan.intrinsics, scan.intrinsics_source));
  if (scan.distortion != Distortion())
    print_row("Lens",
              scan.distortion.fisheye ? "a fisheye, rectified" : "Brown-Conrady, rectified");
  print_row("Depth scale", fmt::format("{:g} units a metre ({})", scan.depth_scale,
                                       with_flags(scan.depth_scale_source)));
  std::string color =
      scan.color_width > 0 ? fmt::format("{}x{}", scan.color_width, scan.color_height) : "none";
  if (scan.color_width > 0 && scan.color_intrinsics) {
    color += ", " + describe(*scan.color_intrinsics, scan.color_intrinsics_source);
  }
  print_row("Colour", color);
  if (!scan.confidence_source.empty()) print_row("Confidence", scan.confidence_source);
  if (!scan.masks_source.empty()) print_row("Masks", scan.masks_source);
  if (scan.disagreement) {
    print_row("Check",
              fmt::format("the frames agree to {:.2g}% of their depth, as {}",
                          100 * *scan.disagreement, scan_io::to_text(scan.pose_convention)));
  } else if (scan.has_poses()) {
    print_row("Check", "not made: it is off, or found no frames that overlap");
  }
  for (const std::string& correction : scan.corrections) print_row("Corrected", correction);
}

void print_plan(const job::Run& run) {
  print_scan(run.scan);
  if (run.scan.poses_source == io::kLidarOdometry) {
    print_row("Poses", "track, by KISS-ICP");
  } else if (!run.plan.track) {
    print_row("Poses", "given, from " + with_flags(run.scan.poses_source));
  } else if (run.plan.refine) {
    print_row("Poses", "refine, from " + with_flags(run.scan.poses_source));
  } else {
    print_row("Poses", run.scan.has_poses() ? "track" : "track, since the scan has none");
  }
  std::string why = run.options.voxel_size_given ? "" : ", to suit the scan; --voxel sets another";
  if (!run.options.load_map.empty()) why = ", the loaded map's";
  print_row("Voxel size", fmt::format("{:g} m{}", run.volume.voxel_size, why));
  if (run.volume.free_space > 0)
    print_row("Free space", fmt::format("cells of {:g} m", run.volume.free_space));
  if (run.volume.origin != std::array<double, 3>{}) print_origin(run.volume.origin);
  print_row("Device",
            run.volume.device + (run.device_note.empty() ? "" : ", since " + run.device_note));
}

void print_counts(const job::Run& run) {
  const job::FusionLog& log = run.log;
  print_row("Frames", fmt::format("{} fused, {} lost, {} skipped; {:.2f} ms a frame in the engine",
                                  log.fused, log.lost, log.skipped, log.ms_per_frame()));
  if (log.dropped_frames > 0U)
    print_row("Dropped", counted(*log.dropped_frames, "frame") + ", to keep up with the camera");
  if (log.lost > 0) print_row("Lost", describe(log.lost_stretches));
  if (run.plan.close_loops) print_row("Loops", fmt::format("{} closed", log.loops.size()));
  if (log.degenerate > 0) {
    print_row("Degenerate",
              counted(log.degenerate, "frame") + " left a direction to the motion prior");
  }
  print_row("Readings", fmt::format("{:.1f}% dropped as too far or too near",
                                    100 * log.readings.dropped_share()));
  if (log.trajectory_error) {
    const std::string reference = run.options.reference.empty() ? with_flags(run.scan.poses_source)
                                                                : run.options.reference.string();
    print_row("ATE", fmt::format("{:.2f} cm, against {}", 100 * *log.trajectory_error, reference));
  }
}

}  // namespace voxweld::cli
