#pragma once

#include "simulate/texture.hpp"

namespace voxweld::simulate {

/// A point of a primitive's surface, in that primitive's frame.
struct Spot {
  Float3 point;
  /// Facing either way.
  Float3 normal;
  Float3 half_size;
};

/// What the paint's material looks like there, in 8-bit levels. `texture` is the paint's.
Float3 material_color(const Paint& paint, const Texture& texture, const Spot& spot);

}  // namespace voxweld::simulate
