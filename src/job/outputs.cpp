#include "job/outputs.hpp"

#include <stdexcept>

#include "io/message.hpp"
#include "io/output/surface_file.hpp"
#include "io/output/whole_file.hpp"
#include "voxweld/error.hpp"

namespace voxweld::job {
namespace {

namespace fs = std::filesystem;

void check_extension(const NamedFile& output) {
  try {
    if (output.kind == FileKind::mesh) io::require_mesh_extension(output.file);
    if (output.kind == FileKind::cloud) io::require_cloud_extension(output.file);
  } catch (const std::invalid_argument& error) {
    throw InvalidOption(compose("{} {}", output.option, error.what()));
  }
  const auto refuse = [&output](const Message& cause) {
    throw InvalidOption(compose("{} {}: {}", output.option, output.file.string(), cause));
  };
  if (output.kind == FileKind::picture && io::extension_of(output.file) != ".png") {
    refuse("a picture's name must end in .png");
  }
  if (output.kind == FileKind::map && io::has_mesh_extension(output.file)) {
    refuse(compose("this writes a map, not a mesh; end its name in .vxw, then run {} on it",
                   option::kExtractMesh));
  }
}

bool would_replace(const fs::path& output, const fs::path& other) {
  std::error_code error;
  if (other.empty() || fs::is_other(output, error)) return false;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(output), error);
  return !error && resolved == fs::weakly_canonical(fs::absolute(other), error);
}

}  // namespace

std::vector<NamedFile> SurfaceOutputs::files() const {
  return {{option::kMesh, mesh, FileKind::mesh}, {option::kCloud, cloud, FileKind::cloud}};
}

void check_outputs(const std::vector<NamedFile>& outputs, const std::vector<NamedFile>& inputs) {
  std::vector<NamedFile> asked;
  for (const NamedFile& output : outputs) {
    if (output.file.empty()) continue;
    check_extension(output);
    const auto require_distinct = [&output](const NamedFile& other) {
      const bool updates_map = output.kind == FileKind::map && other.kind == FileKind::map;
      if (updates_map || !would_replace(output.file, other.file)) return;
      throw InvalidOption(compose("{} and {} name the same file, {}", other.option, output.option,
                                  output.file.string()));
    };
    for (const NamedFile& other : inputs) require_distinct(other);
    for (const NamedFile& other : asked) require_distinct(other);
    asked.push_back(output);
  }
  for (const NamedFile& output : asked) io::require_writable(output.file);
}

void Outputs::write(const Option& output, const fs::path& file, const Save& save) {
  if (file.empty()) return;
  try {
    save(file);
    observer_->on_written(output, file);
  } catch (const Error& error) {
    fail(error.message());
  } catch (const std::exception& error) {
    fail(compose("cannot write {}: {}", file.string(), message_of(error)));
  }
}

Mesh Outputs::write_surface(const Volume& volume, const SurfaceOutputs& surface) {
  Mesh mesh;
  try {
    mesh = volume.extract_mesh(surface.options);
  } catch (const std::exception& error) {
    fail(compose("cannot make the mesh: {}", message_of(error)));
    return {};
  }
  if (mesh.triangles.empty()) {
    const bool filtered = surface.options.min_weight > 0 || surface.options.min_component > 0;
    fail(filtered ? compose("no surface is left; lower {} or {}", option::kMinWeight,
                            option::kMinComponent)
                  : compose("the map holds no surface at a voxel size of {:g} m; check the scan's "
                            "{}, or fuse it with a smaller {}",
                            volume.options().voxel_size, option::kDepthScale, option::kVoxelSize));
    return {};
  }
  observer_->on_mesh(mesh);
  write(option::kMesh, surface.mesh, [&](const fs::path& file) { mesh.save(file); });
  write(option::kCloud, surface.cloud, [&](const fs::path& file) {
    PointCloud{mesh.vertices, mesh.normals, mesh.colors}.save(file);
  });
  return mesh;
}

void Outputs::warn(const Message& message) {
  observer_->on_warning(warnings_.emplace_back(message));
}

void Outputs::fail(const Message& message) { observer_->on_error(errors_.emplace_back(message)); }

}  // namespace voxweld::job
