#pragma once

#include <string>

#include "voxweld/error.hpp"

namespace voxweld::cli {

/// The message, with each option as its flag.
std::string with_flags(const Message& message);

}  // namespace voxweld::cli
