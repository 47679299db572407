// The surface in the box, in PCL's layouts on the GPU.
#pragma once

#include <cstddef>
#include <functional>
#include <voxweld/kit/arrays.hpp>

#include "boxed_map.hpp"
#include "conversions.hpp"

namespace voxweld::pcl_kinfu {

enum class Pieces { vertices, triangles };

/// Writes the pieces' points to where `room_for` says, and returns their number.
std::size_t pack_surface(BoxedMap& map, Pieces pieces,
                         const std::function<Float4*(std::size_t)>& room_for);

/// The same as a view of the buffer, which grows if it must.
template <class PointXYZ>
kit::DeviceArray<PointXYZ> fetch_surface(BoxedMap& map, Pieces pieces,
                                         kit::DeviceArray<PointXYZ>& buffer) {
  static_assert(sizeof(PointXYZ) == sizeof(Float4));
  const std::size_t count = pack_surface(map, pieces, [&](std::size_t needed) {
    // The surface grows from call to call.
    if (buffer.size() < needed) buffer.create(needed + needed / 2);
    return as<Float4>(buffer.ptr());
  });
  return {buffer.ptr(), count};
}

/// Each normal is so many Float4 `wide`.
void fetch_normals(BoxedMap& map, const Float4* points, std::size_t count, Float4* normals,
                   int wide);

}  // namespace voxweld::pcl_kinfu
