#include "io/output/surface_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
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

void require_indices(std::span<const Triangle> triangles, std::size_t count, const char* one,
                     const char* many) {
  for (const Triangle& triangle : triangles) {
    for (const std::int32_t corner : triangle) {
      if (corner < 0 || static_cast<std::size_t>(corner) >= count) {
        throw std::invalid_argument(
            fmt::format("a triangle uses {} {}, but there are {} {}", one, corner, count, many));
      }
    }
  }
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
  require_indices(surface.triangles, points, "vertex", "vertices");
  const Texture& texture = surface.texture;
  if (texture.empty()) return;
  if (texture.triangles.size() != surface.triangles.size()) {
    throw std::invalid_argument(fmt::format("the texture is for {} triangles, but there are {}",
                                            texture.triangles.size(), surface.triangles.size()));
  }
  require_indices(texture.triangles.host(), texture.coordinates.size(), "texture coordinate",
                  "of them");
}

void save_surface(const std::filesystem::path& file, Writer write, io::Surface surface) {
  require_consistent(surface);
  const auto companions = io::companions_of(file);
  const bool has_companions = !companions.empty() && !surface.texture.empty();
  if (has_companions) surface.material_file = companions[0].filename().string();
  io::write_whole_file(file, [&](std::ostream& stream) {
    io::BulkWriter out(stream);
    write(out, surface);
    out.flush();
    if (!has_companions || !stream) return;
    // Last, so that an earlier mesh keeps its own atlas if the new one cannot be written.
    io::write_whole_file(companions[0], io::obj_material(companions[1].filename().string()));
    const Array<std::uint8_t>& jpeg = surface.texture.jpeg;
    io::write_whole_file(companions[1], {reinterpret_cast<const char*>(jpeg.data()), jpeg.size()});
  });
}

template <class Move>
Array<Point> each_moved(const Array<Point>& points, Move move) {
  std::vector<Point> moved;
  moved.reserve(points.size());
  for (const auto& [x, y, z] : points.host()) {
    const std::array<double, 3> to = move({x, y, z});
    moved.push_back(
        {static_cast<float>(to[0]), static_cast<float>(to[1]), static_cast<float>(to[2])});
  }
  return moved;
}

std::array<double, 3> in_units(const std::array<double, 3>& p, double factor) {
  return {p[0] * factor, p[1] * factor, p[2] * factor};
}

Array<Point> scaled(const Array<Point>& points, double factor) {
  if (factor == 1) return points;
  return each_moved(points,
                    [factor](const std::array<double, 3>& p) { return in_units(p, factor); });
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

bool io::holds_texture(const std::filesystem::path& file) {
  return extension_of(file) == ".glb" || extension_of(file) == ".obj";
}

std::vector<std::filesystem::path> io::companions_of(const std::filesystem::path& file) {
  if (extension_of(file) != ".obj") return {};
  // OBJ has no quoting: a space ends a name, # begins a comment, and - an option.
  std::string stem = file.stem().string();
  std::ranges::replace_if(
      stem, [](unsigned char letter) { return letter <= ' ' || letter == '#' || letter == '\\'; },
      '_');
  if (stem.starts_with('-')) stem.front() = '_';
  return {file.parent_path() / (stem + ".mtl"), file.parent_path() / (stem + ".texture.jpg")};
}

void io::save_cloud(const Model& model, const std::filesystem::path& file, double units_per_metre) {
  const Mesh& mesh = model.full_mesh;
  const Array<Point> points = scaled(mesh.vertices, units_per_metre);
  Surface cloud{points.host(), mesh.normals.host(), mesh.colors.host(), {}};
  cloud.origin = in_units(model.origin, units_per_metre);
  save_surface(file, cloud_writer(file), cloud);
}

void io::require_mesh_extension(const std::filesystem::path& file) { mesh_writer(file); }

void io::require_cloud_extension(const std::filesystem::path& file) { cloud_writer(file); }

void Mesh::save(const std::filesystem::path& file) const {
  save_surface(file, mesh_writer(file),
               {vertices.host(), normals.host(), colors.host(), triangles.host()});
}

void Model::save(const std::filesystem::path& file, std::optional<double> units_per_metre) const {
  const Writer write = mesh_writer(file);
  const bool is_for_printing = is_object && write == io::write_stl;
  const double units = units_per_metre.value_or(is_for_printing ? 1000 : 1);
  if (!(units > 0 && std::isfinite(units)))
    throw std::invalid_argument(fmt::format("units_per_metre is {}, but must be above 0", units));
  const auto stand = [this](const std::array<double, 3>& p) { return upright * p; };
  const Array<Point> points =
      scaled(is_for_printing ? each_moved(mesh.vertices, stand) : mesh.vertices, units);
  save_surface(file, write,
               {points.host(),
                mesh.normals.host(),
                mesh.colors.host(),
                mesh.triangles.host(),
                texture,
                upright,
                units,
                {},
                in_units(origin, units)});
}

void PointCloud::save(const std::filesystem::path& file) const {
  save_surface(file, cloud_writer(file), {points.host(), normals.host(), colors.host(), {}});
}

}  // namespace voxweld
