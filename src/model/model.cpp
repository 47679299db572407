#include "voxweld/model.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "meshing/components.hpp"
#include "model/clean.hpp"
#include "model/object.hpp"
#include "model/simplify.hpp"
#include "model/texture.hpp"
#include "model/upright.hpp"

namespace voxweld {
namespace {

void check(const ModelOptions& options) {
  if (options.texture_size < kMinTextureSize || options.texture_size > kMaxTextureSize) {
    throw std::invalid_argument(fmt::format("texture_size is {}, but must be from {} to {}",
                                            options.texture_size, kMinTextureSize,
                                            kMaxTextureSize));
  }
  if (options.triangles && *options.triangles < kMinTriangles) {
    throw std::invalid_argument(
        fmt::format("triangles is {}, but must be at least {}", *options.triangles, kMinTriangles));
  }
  for (int axis = 0; axis < 3 && options.crop; ++axis) {
    if (!((*options.crop)[0][axis] < (*options.crop)[1][axis]))
      throw std::invalid_argument("crop's first corner must be below its second along every axis");
  }
}

Mesh clean_mesh(const Volume& volume, const ModelOptions& options) {
  Mesh mesh = volume.extract_mesh({options.min_weight, options.min_component.value_or(0)});
  if (options.min_component == 0U) return mesh;
  const model::Kept kept = options.min_component
                               ? model::all_of(mesh)
                               : model::all_but_crumbs(mesh, volume, options.min_weight);
  const VolumeOptions& map = volume.options();
  return model::without_pinholes(mesh, kept, static_cast<float>(map.voxel_size), map.threads);
}

Mesh cropped(const Mesh& mesh, const std::array<Point, 2>& box) {
  const auto is_inside = [&](std::int32_t vertex) {
    const Point& p = mesh.vertices.data()[vertex];
    return std::ranges::equal(box[0], p, std::less_equal()) &&
           std::ranges::equal(p, box[1], std::less_equal());
  };
  return triangles_where(
      mesh, [&](const Triangle& triangle) { return std::ranges::all_of(triangle, is_inside); });
}

}  // namespace

Pose find_upright(const Volume& volume, const std::optional<Up>& up) {
  return model::upright_of(volume.extract_mesh(), volume.viewpoints(), volume.options().voxel_size,
                           up);
}

Model::Model(const Volume& volume, const ModelOptions& options)
    : Model(volume, Keyframes(volume), options) {}

Model::Model(const Volume& volume, const Keyframes& keyframes, const ModelOptions& options)
    : is_object(options.object), origin(volume.options().origin) {
  check(options);
  const VolumeOptions& map = volume.options();
  std::vector<Pose> cameras = volume.viewpoints();
  full_mesh = clean_mesh(volume, options);
  if (options.upright || options.object) {
    upright = model::upright_of(full_mesh, cameras, map.voxel_size, options.up) *
              options.transform.inverse();
  }
  full_mesh = model::transformed(full_mesh, options.transform);
  if (options.crop) full_mesh = cropped(full_mesh, *options.crop);
  if (full_mesh.triangles.empty()) return;
  if (options.object) {
    for (Pose& camera : cameras) camera = options.transform * camera;
    const model::Object object = model::find_object(full_mesh, cameras, upright, map);
    full_mesh = object.mesh;
    upright = object.upright;
  }

  const std::lock_guard lock(keyframes.state_->mutex);
  std::vector<const model::Keyframe*> photos;
  for (const auto& [cell, keyframe] : keyframes.state_->cells) photos.push_back(&keyframe);
  const auto voxel_size = static_cast<float>(map.voxel_size);
  mesh = model::simplified(full_mesh, {.voxel_size = voxel_size,
                                       .triangles = options.triangles,
                                       .keep_colors = photos.empty(),
                                       .keep_closed = options.object,
                                       .threads = map.threads});
  if (photos.empty() || mesh.triangles.empty()) return;
  texture = model::paint_texture({mesh, full_mesh, voxel_size}, std::move(photos),
                                 options.transform, options.texture_size, map.threads);
}

}  // namespace voxweld
