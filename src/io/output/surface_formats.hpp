#pragma once

#include <span>

#include "io/output/bulk_writer.hpp"
#include "voxweld/mesh.hpp"

namespace voxweld::io {

/// A checked mesh or cloud on the host. Normals and colours are one a point, or none.
struct Surface {
  std::span<const Point> points;
  std::span<const Point> normals;
  std::span<const Color> colors;
  std::span<const Triangle> triangles;
};

void write_mesh_ply(BulkWriter& out, const Surface& mesh);
void write_obj(BulkWriter& out, const Surface& mesh);
void write_stl(BulkWriter& out, const Surface& mesh);
void write_glb(BulkWriter& out, const Surface& mesh);
void write_cloud_ply(BulkWriter& out, const Surface& cloud);
void write_pcd(BulkWriter& out, const Surface& cloud);

}  // namespace voxweld::io
