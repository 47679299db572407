#pragma once

#include "job/fuse.hpp"

namespace voxweld::cli {

/// Prints what a scan is, with where each fact came from.
void print_scan(const ScanInfo& scan);
void print_origin(const std::array<double, 3>& origin);
/// Prints what a run is about to do.
void print_plan(const job::Run& run);
/// Prints how the frames fared.
void print_counts(const job::Run& run);

}  // namespace voxweld::cli
