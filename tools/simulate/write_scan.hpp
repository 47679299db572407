#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>

namespace voxweld::simulate {

struct RoomScan {
  static constexpr int kFramesPerTurn = 240;

  /// New or empty.
  std::filesystem::path folder;
  int frames = kFramesPerTurn;
  int width = 640;
  int height = 480;
  std::uint64_t seed = 0;
  bool noise = true;
};

/// Told how many frames are written, by one thread at a time. Returns whether to go on.
using Progress = std::function<bool(std::size_t done)>;

/// Writes a walk round a furnished room. If it fails or is stopped, it throws and leaves nothing.
void write_room_scan(const RoomScan& options, const Progress& progress);

}  // namespace voxweld::simulate
