#pragma once

#include <gmock/gmock.h>

#include <set>

#include "engine/support.hpp"
#include "meshing/components.hpp"
#include "model/geometry.hpp"
#include "voxweld/error.hpp"
#include "voxweld/model.hpp"

namespace voxweld::test {

using testing::HasSubstr;

inline Volume fused(const std::vector<PosedFrame>& frames, double voxel_size) {
  Volume volume({.voxel_size = voxel_size, .device = "cpu", .initial_blocks = 1024});
  volume.integrate(frames);
  return volume;
}

inline simulate::Sensor exact(int width, int height) {
  return {.camera = simulate::kinect_camera(width, height)};
}

inline std::size_t pieces_of(const Mesh& mesh) {
  const std::vector<std::int32_t> labels = label_components(mesh);
  return std::set(labels.begin(), labels.end()).size();
}

template <class Call>
std::string failure(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace voxweld::test
