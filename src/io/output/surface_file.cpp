#include "io/output/surface_file.hpp"

#include <fmt/core.h>

#include <locale>
#include <stdexcept>

#include "io/output/surface_formats.hpp"
#include "io/output/whole_file.hpp"

namespace voxweld {
namespace {

using Writer = void (*)(io::BulkWriter&, const io::Surface&);

// Null for another extension.
Writer find_mesh_writer(const std::filesystem::path& file) {
  const std::string extension = io::extension_of(file);
  if (extension == ".ply") return io::write_mesh_ply;
  if (extension == ".obj") return io::write_obj;
  if (extension == ".stl") return io::write_stl;
  if (extension == ".glb") return io::write_glb;
  return nullptr;
}

Writer mesh_writer(const std::filesystem::path& file) {
  if (const Writer writer = find_mesh_writer(file)) return writer;
  throw std::invalid_argument(
      fmt::format("{}: a mesh's name must end in .ply, .obj, .stl or .glb", file.string()));
}

Writer cloud_writer(const std::filesystem::path& file) {
  const std::string extension = io::extension_of(file);
  if (extension == ".ply") return io::write_cloud_ply;
  if (extension == ".pcd") return io::write_pcd;
  throw std::invalid_argument(
      fmt::format("{}: a point cloud's name must end in .ply or .pcd", file.string()));
}

void require_consistent(const io::Surface& surface) {
  const std::size_t points = surface.points.size();
  const auto require_one_each = [points](std::size_t count, const char* what) {
    if (count != 0 && count != points) {
      throw std::invalid_argument(
          fmt::format("there are {} {} for {} points", count, what, points));
    }
  };
  require_one_each(surface.normals.size(), "normals");
  require_one_each(surface.colors.size(), "colours");
  for (const Triangle& triangle : surface.triangles) {
    for (const std::int32_t corner : triangle) {
      if (corner < 0 || static_cast<std::size_t>(corner) >= points) {
        throw std::invalid_argument(
            fmt::format("a triangle uses vertex {}, but there are {} vertices", corner, points));
      }
    }
  }
}

void save_surface(const std::filesystem::path& file, Writer write, const io::Surface& surface) {
  require_consistent(surface);
  io::write_whole_file(file, [&](std::ostream& stream) {
    io::BulkWriter out(stream);
    write(out, surface);
    out.flush();
  });
}

}  // namespace

std::string io::extension_of(const std::filesystem::path& file) {
  std::string extension = file.extension().string();
  for (char& letter : extension) letter = std::tolower(letter, std::locale::classic());
  return extension;
}

bool io::has_mesh_extension(const std::filesystem::path& file) {
  return find_mesh_writer(file) != nullptr;
}

void io::require_mesh_extension(const std::filesystem::path& file) { mesh_writer(file); }

void io::require_cloud_extension(const std::filesystem::path& file) { cloud_writer(file); }

void Mesh::save(const std::filesystem::path& file) const {
  save_surface(file, mesh_writer(file),
               {vertices.host(), normals.host(), colors.host(), triangles.host()});
}

void PointCloud::save(const std::filesystem::path& file) const {
  save_surface(file, cloud_writer(file), {points.host(), normals.host(), colors.host(), {}});
}

}  // namespace voxweld
