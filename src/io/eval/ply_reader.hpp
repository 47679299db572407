#pragma once

#include <string>
#include <string_view>

#include "io/eval/surface.hpp"

namespace voxweld::eval {

/// The positions and faces of a PLY file. The surface is not empty, and all of it is finite: a
/// cloud's other points are dropped. Throws Error.
Surface parse_ply(std::string_view bytes);

/// The same, with errors that name the file.
Surface read_ply(const std::string& path);

}  // namespace voxweld::eval
