#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "voxweld/frame.hpp"
#include "voxweld/geometry.hpp"
#include "voxweld/mesh.hpp"

// Scenes whose surface and colour are known exactly, and a camera that scans them. The world's y
// axis points down, as a camera's does, so the identity pose is upright.
namespace voxweld::simulate {

using Vec3 = std::array<double, 3>;

enum class Material { plain, plaster, floorboards, wood, cloth, books, canvas, leaves, glaze };

/// An unlit colour. The texture is solid, never repeats, has features of 4 to 40 cm, and moves
/// with its primitive.
struct Paint {
  Color base{150, 150, 150};
  /// The texture's seed; without one the surface is bare.
  std::optional<std::uint64_t> texture = std::nullopt;
  /// The share of the colour that is a mirror image of the scene, as on glass. Depth ignores it.
  double reflectance = 0;
  /// The strength, from 0 to 1, of the highlight that a lamp at the origin leaves.
  double gloss = 0;
  /// What it looks like instead, in a lifelike scene.
  Material material = Material::plain;
};

enum class Shape {
  box,
  room,  ///< A box that is hollow inside and solid outside.
  sphere,
  cylinder,  ///< Its axis is y.
};

struct Primitive {
  Shape shape = Shape::box;
  /// The shape is centred on its own origin.
  Pose local_to_world;
  /// Of the bounding box. A round shape's radius is half_size[0].
  Vec3 half_size{};
  Paint paint;
};

Primitive box(const Vec3& centre, const Vec3& size, const Paint& paint = {});
Primitive room(const Vec3& centre, const Vec3& size, const Paint& paint = {});
Primitive sphere(const Vec3& centre, double radius, const Paint& paint = {});
Primitive cylinder(const Vec3& centre, double radius, double height, const Paint& paint = {});

struct Scene {
  std::vector<Primitive> primitives;
  /// Shows each paint's material in daylight, which color() knows nothing of.
  bool is_lifelike = false;

  /// Positive in free space. Exact there, and inside a solid away from where two overlap.
  [[nodiscard]] double signed_distance(const Vec3& point) const;
  [[nodiscard]] double distance(const Vec3& point) const;
  /// The colour that the nearest primitive has at this point.
  [[nodiscard]] Color color(const Vec3& point) const;
};

/// A room of 4 to 5 m by 3.8 to 4.6 m round the origin, with its floor at y = 1.3 and furniture
/// along every wall. A metre round the y axis is free. Each variant is another room.
Scene furnished_room(std::uint64_t variant = 0);

/// A chess pawn of 25 cm on a table in an empty room. It stands at the origin, and its primitives
/// are the last three.
Scene pawn_on_table();

/// A furnished room, whose furniture looks the same after a half turn about the y axis. Only the
/// texture of its walls and floor tells the halves apart.
Scene symmetric_room(std::uint64_t variant = 0);

/// A furnished corridor, 2.6 m wide, whose centre line is a circle of that length round the y axis.
Scene corridor_ring(double length, std::uint64_t variant = 0);

/// From the middle of one room of a flat to that of the next.
inline constexpr double kRoomPitch = 4.4;

/// Two rows of furnished rooms along x, each with a doorway to every neighbour. The first is round
/// the origin, and the second row lies along +z.
Scene flat(int columns, std::uint64_t variant = 0);

/// Rooms of 4 m in a row along x from the origin, alike in every piece and every texture. Their
/// furniture stands along +z, and the camera has room to pass from one to the next.
Scene identical_rooms(int count, std::uint64_t variant = 0);

/// A person of 1.7 m who stands on that floor at (x, z), faces along x, and has walked so far.
std::vector<Primitive> person(double x, double z, double metres_walked, std::uint64_t seed = 0);

struct Camera {
  int width = 320;
  int height = 240;
  Intrinsics intrinsics{262.5, 262.5, 159.5, 119.5};
};

/// A camera with square pixels and a Kinect's horizontal field of view.
Camera kinect_camera(int width, int height);

struct Sensor {
  Camera camera = {};
  /// Units per metre of uint16 depth; without it, depth is float metres.
  std::optional<double> depth_scale = std::nullopt;
  /// A Kinect's faults: axial noise that grows with the square of depth, disparity steps,
  /// dropouts at grazing angles, and noise in the colour.
  bool noise = false;
  /// With `noise`, a stereo camera's faults instead: errors four times as large, which bend whole
  /// patches alike, and no depth along the left edge.
  bool stereo = false;
  /// Depth is this share too long at the image's right edge, and too short at its left. A tracker
  /// then takes each step forwards for a slight turn, and drifts.
  double bias = 0;

  bool color = true;
  /// By default the depth camera.
  std::optional<Camera> color_camera = std::nullopt;
  Pose depth_to_color = {};
  /// Multiplies the colours.
  double exposure = 1;
  /// How the camera moves while its shutter is open, which blurs the colour.
  Pose blur = {};
};

/// Owns one frame's images. Pixels that meet no surface are 0.
struct Images {
  Sensor sensor;
  std::vector<float> depth;              ///< Metres; empty if the sensor has a depth scale.
  std::vector<std::uint16_t> raw_depth;  ///< Empty if it has none.
  std::vector<std::uint8_t> color;       ///< RGB; empty if the sensor takes no colour.

  /// Views of the images, valid while these live.
  [[nodiscard]] Frame frame() const;
};

/// The same arguments give the same bytes. Give each frame of a noisy scan its own seed.
Images render(const Scene& scene, const Sensor& sensor, const Pose& camera_to_world,
              std::uint64_t seed = 0);

/// It spins about its z axis, and its rings run from 10 degrees up to 25 down.
struct Lidar {
  int rings = 64;
  int columns = 1024;
  /// Of a range, in metres.
  double noise = 0;
};

/// In the sensor's frame, up to 100 m.
std::vector<Point> lidar_scan(const Scene& scene, const Lidar& lidar, const Pose& sensor_to_world,
                              std::uint64_t seed = 0);

/// An upright camera at `eye`.
Pose look_at(const Vec3& eye, const Vec3& target);

/// A hand-held camera near the origin that looks a little down and pans right by about `degrees`.
/// It sways and rolls as it goes, differently for each seed.
std::vector<Pose> pan(int frames, double degrees, std::uint64_t seed = 0);

/// A pan through 360 degrees, whose last pose is its first.
inline std::vector<Pose> full_turn(int frames, std::uint64_t seed = 0) {
  return pan(frames, 360, seed);
}

/// The same turn, made by walking a circle of 0.9 m and looking across it. It sees the floor, and
/// the furniture from more sides, but from farther away.
std::vector<Pose> walk_round(int frames, double degrees, std::uint64_t seed = 0);

/// A swaying walk along a corridor_ring() of that length, in steps of `step`.
std::vector<Pose> walk_ring(double length, double step, int frames, std::uint64_t seed = 0);

inline constexpr int kFramesPerRoom = 250;

/// Along one row of a flat() and back along the other, lap after lap, with a turn in every room. No
/// two laps sway alike.
std::vector<Pose> walk_flat(int columns, int frames, std::uint64_t seed = 0);

/// A hand-held circle of that radius round `target`, seen from above, which rises and falls.
std::vector<Pose> orbit(const Vec3& target, double radius, int frames, double degrees = 360);

/// Views of `target` from directions spread evenly over the sphere. They are not a smooth path.
std::vector<Pose> all_round(const Vec3& target, double distance, int frames);

}  // namespace voxweld::simulate
