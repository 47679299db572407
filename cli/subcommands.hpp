#pragma once

#include <filesystem>

#include "job/eval.hpp"
#include "job/fuse.hpp"
#include "job/maps.hpp"
#include "simulate/write_scan.hpp"

// Each subcommand calls the library, and shows on the console what comes of it. It throws what
// stops it, InvalidOption for wrong usage. Those that carry on after a failure return whether all
// went well.
namespace voxweld::cli {

struct InfoOptions {
  std::filesystem::path input;
  ScanOptions scan;
  /// Taken so that the flags of `fuse` can be tried here. It changes nothing.
  bool refine = false;
};

void evaluate(const job::EvalOptions& options);
bool fuse(const job::FuseOptions& options);
void info(const InfoOptions& options);
bool mesh(const job::MeshMapOptions& options);
void merge(const job::MergeOptions& options);
void write_simulated_scan(const simulate::RoomScan& options);

}  // namespace voxweld::cli
