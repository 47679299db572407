#pragma once

#include <optional>
#include <span>
#include <string>

#include "io/output/bulk_writer.hpp"
#include "voxweld/model.hpp"

namespace voxweld::io {

/// A checked mesh or cloud on the host. Normals and colours are one a point, or none.
struct Surface {
  std::span<const Point> points;
  std::span<const Point> normals;
  std::span<const Color> colors;
  std::span<const Triangle> triangles;
  /// Only GLB and OBJ hold it.
  Texture texture = {};
  /// For a GLB's node: takes the points to a frame with z up.
  std::optional<Pose> upright = std::nullopt;
  /// What the points have been multiplied by.
  double units_per_metre = 1;
  /// The name of a textured OBJ's material file.
  std::string material_file = {};
};

void write_mesh_ply(BulkWriter& out, const Surface& mesh);
void write_obj(BulkWriter& out, const Surface& mesh);
/// The text of an OBJ's material file.
std::string obj_material(const std::string& atlas_file);
void write_stl(BulkWriter& out, const Surface& mesh);
void write_glb(BulkWriter& out, const Surface& mesh);
void write_cloud_ply(BulkWriter& out, const Surface& cloud);
void write_pcd(BulkWriter& out, const Surface& cloud);

}  // namespace voxweld::io
