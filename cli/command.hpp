#pragma once

namespace voxweld::cli {

/// The `voxweld` command. Returns the exit status: 0, 1 on failure, or 2 on wrong usage.
int run(int argc, const char* const* argv);

}  // namespace voxweld::cli
