#pragma once

#include <vector>

#include "model/view.hpp"

namespace voxweld::model {

/// `scene_from_world` takes the keyframes' world to the scene's.
Texture paint_texture(const Scene& scene, std::vector<const Keyframe*> keyframes,
                      const Pose& scene_from_world, int max_side, int threads);

}  // namespace voxweld::model
