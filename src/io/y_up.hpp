#pragma once

#include <string_view>

// ICL-NUIM's poses are for a camera whose y points up, in a world that mirrors ours. No rigid
// motion aligns a path in one world with the same path in the other.
namespace voxweld::io {

inline constexpr std::string_view kYUpSuffix = ".gt.freiburg";
/// The first line of a file of such poses that has another name.
inline constexpr std::string_view kYUpComment = "# ICL-NUIM axes\n";

}  // namespace voxweld::io
