#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

namespace voxweld::simulate {

enum class Walk { room, object, flat, ring };

/// Takes an enumerator's name, or throws std::invalid_argument.
Walk parse_walk(std::string_view name);

struct RoomScan {
  /// New or empty.
  std::filesystem::path folder;
  Walk walk = Walk::room;
  /// By default once round.
  std::optional<int> frames = std::nullopt;
  int width = 640;
  int height = 480;
  std::uint64_t seed = 0;
  bool noise = true;

  [[nodiscard]] int frame_count() const;
};

/// Told how many frames are written, by one thread at a time. Returns whether to go on.
using Progress = std::function<bool(std::size_t done)>;

/// Writes the walk. If it fails or is stopped, it throws and leaves nothing.
void write_room_scan(const RoomScan& options, const Progress& progress);

}  // namespace voxweld::simulate
