#pragma once

#include <istream>
#include <ostream>
#include <string_view>

#include "voxweld/voxels.hpp"

// The map format, as docs/maps.md describes it.
namespace voxweld::io {

void write_map(std::ostream& stream, const Voxels& map);

/// Reads to the end of the stream. Throws Error, naming `source`, for a map that is cut short,
/// damaged or of a newer version.
Voxels read_map(std::istream& stream, std::string_view source);

}  // namespace voxweld::io
