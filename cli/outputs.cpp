#include "cli/outputs.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

#include "cli/console.hpp"
#include "io/output/surface_file.hpp"
#include "io/output/whole_file.hpp"
#include "voxweld/error.hpp"

namespace voxweld::cli {
namespace {

namespace fs = std::filesystem;

void check_extension(const NamedFile& output) {
  try {
    if (output.kind == FileKind::mesh) io::require_mesh_extension(output.file);
    if (output.kind == FileKind::cloud) io::require_cloud_extension(output.file);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("{} {}", output.flag, error.what()));
  }
  const auto refuse = [&output](std::string_view cause) {
    throw UsageError(fmt::format("{} {}: {}", output.flag, output.file.string(), cause));
  };
  if (output.kind == FileKind::picture && io::extension_of(output.file) != ".png") {
    refuse("a picture's name must end in .png");
  }
  if (output.kind == FileKind::map && io::has_mesh_extension(output.file)) {
    refuse("this writes a map, not a mesh; end its name in .vxw, then run `voxweld mesh` on it");
  }
}

bool would_replace(const fs::path& output, const fs::path& other) {
  std::error_code error;
  if (other.empty() || fs::is_other(output, error)) return false;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(output), error);
  return !error && resolved == fs::weakly_canonical(fs::absolute(other), error);
}

}  // namespace

void check_outputs(const std::vector<NamedFile>& outputs, const std::vector<NamedFile>& inputs) {
  std::vector<NamedFile> asked;
  std::vector<std::string_view> flags;
  for (const NamedFile& output : outputs) {
    flags.push_back(output.flag);
    if (output.file.empty()) continue;
    check_extension(output);
    const auto require_distinct = [&output](const NamedFile& other) {
      const bool updates_map = output.kind == FileKind::map && other.kind == FileKind::map;
      if (updates_map || !would_replace(output.file, other.file)) return;
      throw UsageError(fmt::format("{} and {} name the same file, {}", other.flag, output.flag,
                                   output.file.string()));
    };
    for (const NamedFile& other : inputs) require_distinct(other);
    for (const NamedFile& other : asked) require_distinct(other);
    asked.push_back(output);
  }
  if (asked.empty()) {
    throw UsageError(fmt::format("name a file to write, with one of {}", fmt::join(flags, ", ")));
  }
  for (const NamedFile& output : asked) io::require_writable(output.file);
}

void Outputs::write(std::string_view label, const fs::path& file,
                    const std::function<void()>& save) {
  if (file.empty()) return;
  try {
    save();
    print_row(label, file.string());
  } catch (const Error& error) {
    fail(error.what());
  } catch (const std::exception& error) {
    fail(fmt::format("cannot write {}: {}", file.string(), cause_of(error)));
  }
}

Mesh Outputs::write_surface(const Volume& volume, const SurfaceArguments& surface) {
  Mesh mesh;
  try {
    mesh = volume.extract_mesh(surface.options);
  } catch (const std::exception& error) {
    fail("cannot make the mesh: " + cause_of(error));
    return {};
  }
  if (mesh.triangles.empty()) {
    const bool filtered = surface.options.min_weight > 0 || surface.options.min_component > 0;
    fail(filtered
             ? "no surface is left; lower --min-weight or --min-component"
             : fmt::format("the map holds no surface at a voxel size of {:g} m; check the scan's "
                           "--depth-scale, or fuse it with a smaller --voxel",
                           volume.options().voxel_size));
    return {};
  }
  print_row("Surface",
            fmt::format("{} vertices, {} triangles", mesh.vertices.size(), mesh.triangles.size()));
  write("Mesh", surface.mesh, [&] { mesh.save(surface.mesh); });
  write("Cloud", surface.cloud, [&] {
    PointCloud{mesh.vertices, mesh.normals, mesh.colors}.save(surface.cloud);
  });
  return mesh;
}

void Outputs::warn(std::string message) {
  print_warning(warnings_.emplace_back(std::move(message)));
}

void Outputs::fail(std::string message) { print_error(errors_.emplace_back(std::move(message))); }

}  // namespace voxweld::cli
