#include "job/outputs.hpp"

#include <sys/stat.h>

#include <stdexcept>
#include <utility>

#include "io/message.hpp"
#include "io/output/floor_plan.hpp"
#include "io/output/surface_file.hpp"
#include "io/output/trajectory.hpp"
#include "io/output/whole_file.hpp"
#include "voxweld/error.hpp"

namespace voxweld::job {
namespace {

namespace fs = std::filesystem;

void check_extension(const NamedFile& output) {
  try {
    if (output.kind == FileKind::mesh) io::require_mesh_extension(output.file);
    if (output.kind == FileKind::cloud) io::require_cloud_extension(output.file);
    if (output.kind == FileKind::floor_plan) io::require_floor_plan_extension(output.file);
    if (output.kind == FileKind::trajectory) io::trajectory_format_of(output.file);
  } catch (const std::invalid_argument& error) {
    throw InvalidOption(compose("{} {}", output.option, error.what()));
  }
  const auto refuse = [&output](const Message& cause) {
    throw InvalidOption(compose("{} {}: {}", output.option, output.file.string(), cause));
  };
  if (output.kind == FileKind::picture && io::extension_of(output.file) != ".png") {
    refuse("a picture's name must end in .png");
  }
  if (output.kind == FileKind::recording && io::extension_of(output.file) != ".rrd") {
    refuse("a recording's name must end in .rrd");
  }
  if (output.kind == FileKind::map && io::has_mesh_extension(output.file)) {
    refuse(compose("this writes a map, not a mesh; end its name in .vxw, then run {} on it",
                   option::kExtractMesh));
  }
}

// The same for every name and link that leads to a file.
using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> id_of(const std::string& file) {
  struct stat found {};
  if (::stat(file.c_str(), &found) < 0) return std::nullopt;
  return FileId(found.st_dev, found.st_ino);
}

bool would_replace(const fs::path& output, const fs::path& other) {
  std::error_code error;
  if (other.empty() || io::is_written_directly(output)) return false;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(output), error);
  return !error && resolved == fs::weakly_canonical(fs::absolute(other), error);
}

Message why_empty(const Volume& volume, const ModelOptions& options) {
  if (options.crop) {
    return compose("no surface is left; the box of {} is in metres, in the mesh's frame",
                   option::kCrop);
  }
  if (options.min_weight > 0 || options.min_component > 0U)
    return compose("no surface is left; lower {} or {}", option::kMinWeight, option::kMinComponent);
  return compose(
      "the map holds no surface at a voxel size of {:g} m; check the scan's {}, or fuse it with a "
      "smaller {}",
      volume.options().voxel_size, option::kDepthScale, option::kVoxelSize);
}

}  // namespace

bool SurfaceOutputs::wants_texture() const { return texture && io::holds_texture(mesh); }

std::vector<NamedFile> SurfaceOutputs::files() const {
  std::vector<NamedFile> files{{option::kMesh, mesh, FileKind::mesh},
                               {option::kCloud, cloud, FileKind::cloud},
                               {option::kFloorPlan, floor_plan, FileKind::floor_plan}};
  if (!floor_plan.empty())
    files.push_back({option::kFloorPlan, io::image_of_floor_plan(floor_plan)});
  for (const fs::path& file : io::companions_of(mesh)) {
    if (texture) files.push_back({option::kMesh, file});
  }
  return files;
}

ModelOptions SurfaceOutputs::model_options() const {
  ModelOptions options = model;
  if (io::extension_of(mesh) == ".glb") return options;
  options.triangles = options.triangles.value_or(kAllTriangles);
  options.upright = false;
  return options;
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

void protect_source(const std::vector<NamedFile>& outputs, const io::FrameSource& source) {
  std::vector<std::pair<FileId, NamedFile>> at_risk;
  for (const NamedFile& output : outputs) {
    const std::optional<FileId> id = id_of(output.file.string());
    if (id && !io::is_written_directly(output.file)) at_risk.emplace_back(*id, output);
  }
  if (at_risk.empty()) return;
  for (const std::string& file : source.files()) {
    const std::optional<FileId> id = id_of(file);
    for (const auto& [output_id, output] : at_risk) {
      if (id != output_id) continue;
      throw InvalidOption(compose("{} {} would replace a file of the scan; give another name",
                                  output.option, output.file.string()));
    }
  }
}

void Outputs::stage(const Option& output, const fs::path& file, const Save& save,
                    bool may_replace) {
  if (file.empty()) return;
  try {
    if (!may_replace && io::would_replace_content(file)) {
      const fs::path beside = io::name_beside(file);
      save(beside);
      waiting_.push_back({output, file, beside});
    } else {
      save(file);
      observer_->on_written(output, file);
    }
  } catch (const io::WriteError& error) {
    fail(compose("cannot write {}: {}", file.string(), error.cause()));
  } catch (const std::exception& error) {
    fail(compose("cannot write {}: {}", file.string(), message_of(error)));
  }
}

void Outputs::stage_surface(const Model& model, const SurfaceOutputs& surface, bool is_whole) {
  const auto save_mesh = [&](const fs::path& file) { model.save(file, surface.units_per_metre); };
  stage(option::kMesh, surface.mesh, save_mesh, is_whole);
  if (const std::string format = io::extension_of(surface.mesh);
      model.origin != std::array<double, 3>{} && (format == ".glb" || format == ".stl")) {
    warn(
        fmt::format("{} counts from ({}, {}, {}), since its floats cannot hold map coordinates; a "
                    "PLY or an OBJ can",
                    surface.mesh.string(), model.origin[0], model.origin[1], model.origin[2]));
  }
  stage(option::kCloud, surface.cloud, [&](const fs::path& file) {
    io::save_cloud(model, file, surface.units_per_metre.value_or(1));
  });
}

void Outputs::stage_floor_plan(const Volume& volume, const SurfaceOutputs& surface, bool is_whole) {
  const auto save = [&](const fs::path& file) {
    FloorPlanOptions plan = surface.plan;
    plan.transform = surface.model.transform;
    plan.up = surface.model.up;
    if (save_floor_plan(volume, file, plan).matrix()[10] < io::kLevelEnough)
      warn("the map's z is not up, so the floor plan is turned upright, into a frame of its own");
  };
  stage(option::kFloorPlan, surface.floor_plan, save, is_whole);
}

void Outputs::commit(bool is_whole) {
  for (const auto& [output, file, beside] : std::exchange(waiting_, {})) {
    try {
      if (is_whole) {
        io::move_over(beside, file);
      } else {
        warn(compose("kept the earlier {}; this run's part is in {}", file.string(),
                     beside.string()));
      }
      observer_->on_written(output, is_whole ? file : beside);
    } catch (const Error& error) {
      fail(compose("{}; it is in {} instead", error.message(), beside.string()));
    }
  }
}

std::optional<Model> Outputs::make_model(const Volume& volume, const Keyframes& keyframes,
                                         const SurfaceOutputs& surface) {
  ModelOptions options = surface.model_options();
  for (int i = 0; i < 6 && options.crop; ++i)
    (*options.crop)[i / 3][i % 3] -= static_cast<float>(volume.options().origin[i % 3]);
  std::optional<Model> model;
  try {
    model.emplace(volume, keyframes, options);
  } catch (const std::exception& error) {
    fail(compose("cannot make the mesh: {}", message_of(error)));
    return std::nullopt;
  }
  const std::size_t triangles = model->mesh.triangles.size();
  if (triangles == 0) {
    fail(why_empty(volume, options));
    return std::nullopt;
  }
  if (triangles > options.triangles.value_or(kAllTriangles)) {
    warn(compose("the object takes {} triangles to stay watertight, which is more than {} asks",
                 triangles, option::kTriangles));
  }
  observer_->on_model(*model);
  return model;
}

void Outputs::warn(const Message& message) {
  observer_->on_warning(warnings_.emplace_back(message));
}

void Outputs::fail(const Message& message) { observer_->on_error(errors_.emplace_back(message)); }

}  // namespace voxweld::job
