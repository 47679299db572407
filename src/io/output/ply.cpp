#include <fmt/core.h>

#include "io/output/surface_formats.hpp"

namespace voxweld::io {
namespace {

void write_header_and_vertices(BulkWriter& out, const Surface& surface,
                               std::string_view later_elements) {
  out.put_text(fmt::format("ply\nformat binary_little_endian 1.0\nelement vertex {}\n",
                           surface.points.size()));
  out.put_text(fmt::format("property {0} x\nproperty {0} y\nproperty {0} z\n",
                           surface.has_origin() ? "double" : "float"));
  if (!surface.normals.empty()) {
    out.put_text("property float nx\nproperty float ny\nproperty float nz\n");
  }
  if (!surface.colors.empty()) {
    out.put_text("property uchar red\nproperty uchar green\nproperty uchar blue\n");
  }
  out.put_text(later_elements);
  out.put_text("end_header\n");
  for (std::size_t i = 0; i < surface.points.size(); ++i) {
    surface.put_position(out, i);
    if (!surface.normals.empty()) out.put(surface.normals[i]);
    if (!surface.colors.empty()) out.put(surface.colors[i]);
  }
}

}  // namespace

void write_mesh_ply(BulkWriter& out, const Surface& mesh) {
  write_header_and_vertices(out, mesh,
                            fmt::format("element face {}\nproperty list uchar int vertex_indices\n",
                                        mesh.triangles.size()));
  for (const Triangle& triangle : mesh.triangles) out.put(std::uint8_t{3}, triangle);
}

void write_cloud_ply(BulkWriter& out, const Surface& cloud) {
  write_header_and_vertices(out, cloud, "");
}

}  // namespace voxweld::io
