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
  for (std::size_t i = 0; i < mesh.points.size(); ++i) {
    const auto [x, y, z] = mesh.points[i];
    if (mesh.colors.empty()) {
      print("v {} {} {}\n", x, y, z);
    } else {
      const auto [red, green, blue] = mesh.colors[i];
      print("v {} {} {} {} {} {}\n", x, y, z, red / 255.0F, green / 255.0F, blue / 255.0F);
    }
  }
  for (const auto& [x, y, z] : mesh.normals) print("vn {} {} {}\n", x, y, z);
  const char* const face = mesh.normals.empty() ? "f {} {} {}\n" : "f {0}//{0} {1}//{1} {2}//{2}\n";
  for (const auto& [a, b, c] : mesh.triangles) print(face, a + 1L, b + 1L, c + 1L);
}

}  // namespace voxweld::io
