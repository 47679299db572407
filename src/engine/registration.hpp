// Finds how two maps lie to each other, by tracking views of one in the other.
#pragma once

#include <vector>

#include "engine/device.hpp"

namespace voxweld::engine {

/// What takes the other's world to the map's: nothing if they share no place, and several motions
/// if they fit about as well in several. Both are of the device, and have one grid.
std::vector<Pose> register_maps(Device& device, Map& map, Map& other);

}  // namespace voxweld::engine
