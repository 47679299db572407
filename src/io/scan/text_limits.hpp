#pragma once

#include <string>

namespace voxweld::scan_io {

/// Throws if the file passes a limit of tables or, by its name, of JSON. It holds only a piece of
/// the file at a time, and passes over a small one, whose parser finds the same at no cost.
void check_text_limits(const std::string& path);

}  // namespace voxweld::scan_io
