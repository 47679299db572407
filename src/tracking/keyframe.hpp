// A frame that is remembered, and what it says about a later one.
#pragma once

#include <vector>

#include "tracking/testimony.hpp"
#include "tracking/thumbnail.hpp"

namespace voxweld {

struct Keyframe {
  Affine3d world_from_camera;
  Thumbnail image;
};

using Witnesses = std::vector<const Keyframe*>;

/// Takes a point of `frame` to the other's (u z, v z, z).
Affine3f warp_to(const Keyframe& other, const Keyframe& frame);

/// A frame's pixels, by rows, as an earlier frame saw them.
std::vector<Testimony> occupancy_in(const Keyframe& earlier, const Keyframe& frame,
                                    const DepthNoise& noise);

/// How far apart two cameras are: in radians, plus their distance over the scene's depth.
double separation(const Affine3d& a, const Affine3d& b, double depth);

}  // namespace voxweld
