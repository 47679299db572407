#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "cli/fusion.hpp"
#include "cli/outputs.hpp"
#include "cli/subcommands.hpp"

namespace voxweld::cli {

/// All that one `voxweld fuse` has found and done.
struct FuseRun {
  FuseArguments arguments;
  ScanInfo scan;
  FusionPlan plan;
  /// As the volume resolved them.
  VolumeOptions volume;
  FusionLog log;
  Outputs outputs;

  std::size_t map_bytes = 0;
  std::size_t vertices = 0;
  std::size_t triangles = 0;
  double startup_seconds = 0;
  double seconds = 0;
  std::optional<double> fitting_voxel_size;
};

/// Prints what a scan is, with where each fact came from.
void print_scan(const ScanInfo& scan);
/// Prints how the frames fared, and warns or fails with advice where they fared badly.
void summarize_fusion(FuseRun& run);
/// Finds a voxel size at which the scan fits in memory, by fusing it again, and says so.
void advise_voxel_size(FuseRun& run);
std::string report_json(const FuseRun& run);

}  // namespace voxweld::cli
