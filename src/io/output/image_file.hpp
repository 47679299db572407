#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace voxweld::io {

/// Writes an 8-bit RGB PNG, whole or not at all. Pixels go by rows.
void write_rgb_png(const std::filesystem::path& file, std::span<const std::uint8_t> rgb, int width,
                   int height);

/// The same for 16-bit grey, as depth is kept.
void write_grey16_png(const std::filesystem::path& file, std::span<const std::uint16_t> grey,
                      int width, int height);

}  // namespace voxweld::io
