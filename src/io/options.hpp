#pragma once

#include "voxweld/error.hpp"

// The options that messages name. A new one needs only its line here, if its flag is its name with
// dashes and its Python argument is its name. cli/spelling.cpp and python/src/messages.cpp list
// those that are spelled otherwise.
namespace voxweld::option {

inline constexpr Option kDepthScale{"depth_scale"};
inline constexpr Option kFrames{"frames"};
inline constexpr Option kIntrinsics{"intrinsics"};
inline constexpr Option kIntrinsicsWithForm{"intrinsics", "{fx, fy, cx, cy}"};
inline constexpr Option kNoColor{"color", "false"};
inline constexpr Option kPosesFile{"poses_file"};
inline constexpr Option kTrack{"poses", "PoseUse::optional"};

}  // namespace voxweld::option
