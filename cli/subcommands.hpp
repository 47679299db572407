#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <vector>

#include "voxweld/scan.hpp"
#include "voxweld/volume.hpp"

// What each subcommand takes. An empty path is a file that was not asked for.
namespace voxweld::cli {

/// The command line is wrong, whatever the files hold.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct SurfaceArguments {
  std::filesystem::path mesh;
  std::filesystem::path cloud;
  MeshOptions options;
};

struct FuseArguments {
  std::filesystem::path input;
  ScanOptions scan;
  VolumeOptions volume;
  /// A loaded map brings its own voxel size, so a default must be told from a request.
  bool voxel_size_given = false;
  std::optional<bool> carve;
  std::filesystem::path load_map;

  SurfaceArguments surface;
  std::filesystem::path save_map;
  std::filesystem::path trajectory;
  std::filesystem::path preview;
  std::filesystem::path report;
};

struct InfoArguments {
  std::filesystem::path input;
  ScanOptions scan;
};

struct MeshArguments {
  std::filesystem::path map;
  VolumeOptions volume;
  SurfaceArguments surface;
};

struct MergeArguments {
  std::vector<std::filesystem::path> maps;
  std::filesystem::path output;
};

struct SimulateArguments {
  static constexpr int kFramesPerTurn = 240;

  std::filesystem::path folder;
  int frames = kFramesPerTurn;
  int width = 640;
  int height = 480;
  std::uint64_t seed = 0;
  bool noise = true;
};

// Each throws what stops it. Those that carry on after a failure return whether all went well.
bool fuse(const FuseArguments& arguments);
void info(const InfoArguments& arguments);
bool mesh(const MeshArguments& arguments);
void merge(const MergeArguments& arguments);
void write_simulated_scan(const SimulateArguments& arguments);

}  // namespace voxweld::cli
