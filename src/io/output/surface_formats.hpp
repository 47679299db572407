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
  /// PLY, OBJ and PCD add it to the points, in double precision.
  std::array<double, 3> origin = {};

  [[nodiscard]] bool has_origin() const { return origin != std::array<double, 3>{}; }
  [[nodiscard]] std::array<double, 3> position(std::size_t i) const {
    return {origin[0] + points[i][0], origin[1] + points[i][1], origin[2] + points[i][2]};
  }
  void put_position(BulkWriter& out, std::size_t i) const {
    has_origin() ? out.put(position(i)) : out.put(points[i]);
  }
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
