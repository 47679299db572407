#pragma once

#include "voxweld/frame.hpp"

namespace voxweld {

/// Refuses a well-formed frame that plainly does not mean what it says: intrinsics for another
/// image size, or values on another scale. It samples host images, and reads none on a GPU.
void check_plausible(const Frame& frame);

}  // namespace voxweld
