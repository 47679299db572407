#include <fmt/format.h>

#include "io/output/surface_formats.hpp"

namespace voxweld::io {

// Colours follow the position, from 0 to 1: the extension that MeshLab and Blender read.
void write_obj(BulkWriter& out, const Surface& mesh) {
  fmt::memory_buffer text;
  const auto print = [&](fmt::string_view format, const auto&... values) {
    text.clear();
    fmt::vformat_to(fmt::appender(text), format, fmt::make_format_args(values...));
    out.put_text({text.data(), text.size()});
  };
  const Texture& texture = mesh.texture;
  if (!texture.empty()) print("mtllib {}\n", mesh.material_file);
  for (std::size_t i = 0; i < mesh.points.size(); ++i) {
    const auto print_position = [&](const auto& p) { print("v {} {} {}", p[0], p[1], p[2]); };
    mesh.has_origin() ? print_position(mesh.position(i)) : print_position(mesh.points[i]);
    if (!mesh.colors.empty() && texture.empty()) {
      const auto [red, green, blue] = mesh.colors[i];
      print(" {} {} {}", red / 255.0F, green / 255.0F, blue / 255.0F);
    }
    out.put('\n');
  }
  for (const auto& [x, y, z] : mesh.normals) print("vn {} {} {}\n", x, y, z);
  for (const auto& [u, v] : texture.coordinates.host()) print("vt {} {}\n", u, 1 - v);
  if (!texture.empty()) print("usemtl scan\n");

  const char* corner = mesh.normals.empty() ? " {0}" : " {0}//{0}";
  if (!texture.empty()) corner = mesh.normals.empty() ? " {0}/{1}" : " {0}/{1}/{0}";
  for (std::size_t face = 0; face < mesh.triangles.size(); ++face) {
    out.put('f');
    for (int i = 0; i < 3; ++i) {
      print(corner, mesh.triangles[face][i] + 1L,
            texture.empty() ? 0 : texture.triangles.data()[face][i] + 1L);
    }
    out.put('\n');
  }
}

std::string obj_material(const std::string& atlas_file) {
  return fmt::format("newmtl scan\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd {}\n", atlas_file);
}

}  // namespace voxweld::io
