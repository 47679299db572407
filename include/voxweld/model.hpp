#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>

#include "voxweld/volume.hpp"

// A finished model of a map. docs/models.md describes each step.
namespace voxweld {

/// The photographs that texture a model: the sharpest from each place and direction, compressed.
/// Calls from several threads take turns.
class Keyframes {
 public:
  /// Takes the volume's voxel size and depth range.
  explicit Keyframes(const Volume& volume);

  /// Offers a frame in host memory, at the pose that fused it. One without colour is passed over.
  void add(const Frame& frame, const Pose& camera_to_world);
  [[nodiscard]] std::size_t size() const;

 private:
  friend class Model;
  struct State;
  std::shared_ptr<State> state_;
};

/// The way up, in a map's world.
struct Up {
  std::array<double, 3> direction{0, 0, 1};
  /// Lets the surfaces correct it, by up to 60 degrees.
  bool is_rough = false;
};

/// What takes the map's world to one with z up, the floor at zero and the walls along the axes.
/// The origin moves only up or down. By default the surfaces and the cameras tell the way up.
Pose find_upright(const Volume& volume, const std::optional<Up>& up = std::nullopt);

inline constexpr std::size_t kAllTriangles = std::numeric_limits<std::size_t>::max();
inline constexpr std::size_t kMinTriangles = 12;
inline constexpr int kMinTextureSize = 256;
inline constexpr int kMaxTextureSize = 16384;

/// In the order of the steps.
struct ModelOptions {
  /// As in MeshOptions.
  double min_weight = 0;
  /// By default crumbs with little evidence are left out. 0 keeps the raw mesh, pinholes and all.
  std::optional<std::size_t> min_component = std::nullopt;
  /// Takes the map's world to the model's frame.
  Pose transform = {};
  /// In the map's world, as find_upright() takes it.
  std::optional<Up> up = std::nullopt;
  /// False spares the search for Model::upright, which only a GLB and an object need.
  bool upright = true;
  /// The low and the high corner of the box to keep, in the model's frame.
  std::optional<std::array<Point, 2>> crop = std::nullopt;
  /// Keeps the thing that the cameras circle, as one closed solid with a flat base.
  bool object = false;
  /// The most triangles. By default as few as stay within a fraction of a voxel.
  std::optional<std::size_t> triangles = std::nullopt;
  /// The most texels along a side of the atlas.
  int texture_size = 8192;
};

struct Texture {
  int width = 0;
  int height = 0;
  /// The atlas, as the bytes of a JPEG file.
  Array<std::uint8_t> jpeg;
  /// From (0, 0) at the atlas's top left corner to (1, 1). Each belongs to one vertex.
  Array<std::array<float, 2>> coordinates;
  /// For each of the mesh's triangles, the coordinates of its corners.
  Array<Triangle> triangles;

  [[nodiscard]] bool empty() const { return jpeg.empty(); }
};

class Model {
 public:
  /// With vertex colours. Throws Error if `object` finds nothing that the cameras circle.
  explicit Model(const Volume& volume, const ModelOptions& options = {});
  /// With a texture too, if there is any keyframe.
  Model(const Volume& volume, const Keyframes& keyframes, const ModelOptions& options = {});

  /// As Mesh::save(). A GLB holds the texture, and stands upright by its node's transform. A
  /// textured OBJ has NAME.mtl and NAME.texture.jpg beside it. An object's STL stands on z = 0, and
  /// is in millimetres by default; anything else is in metres.
  void save(const std::filesystem::path& file,
            std::optional<double> units_per_metre = std::nullopt) const;

  Mesh mesh;
  /// The same before it was simplified.
  Mesh full_mesh;
  Texture texture;
  /// Takes the model's frame to an upright one.
  Pose upright;
  bool is_object = false;
  /// The volume's. A PLY or an OBJ has it added, in double precision.
  std::array<double, 3> origin{};
};

}  // namespace voxweld
