#pragma once

#include <cstddef>

// Each lies well above real use. docs/formats.md lists them.
namespace voxweld::scan_io {

inline constexpr std::size_t kMaxImageSide = 16384;
inline constexpr std::size_t kMaxImagePixels = std::size_t{1} << 26;
inline constexpr std::size_t kMaxImageFileBytes = std::size_t{1} << 30;
inline constexpr std::size_t kMaxTextFileBytes = std::size_t{256} << 20;
inline constexpr std::size_t kMaxLineBytes = 65536;
inline constexpr std::size_t kMaxTableRows = 4'000'000;
inline constexpr std::size_t kMaxTextValues = 40'000'000;
inline constexpr std::size_t kMaxArchiveEntries = 4'000'000;
inline constexpr std::size_t kMaxColmapBytes = std::size_t{1} << 30;
inline constexpr std::size_t kMaxYamlValues = 20'000;
inline constexpr int kMaxJsonDepth = 64;
inline constexpr double kMaxCoordinateMetres = 1e7;

}  // namespace voxweld::scan_io
