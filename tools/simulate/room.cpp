#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "simulate/random.hpp"
#include "simulate/simulate.hpp"

namespace voxweld::simulate {
namespace {

constexpr double kFloor = 1.3;
constexpr int kPiecesPerWall = 3;
// Left free at each end of a wall, for the furniture of the next one.
constexpr double kCorner = 0.35;

constexpr Color kPalette[] = {{176, 92, 72},  {80, 120, 172}, {92, 148, 100}, {196, 164, 80},
                              {140, 100, 72}, {132, 96, 152}, {76, 148, 152}, {188, 128, 84}};

// Places furniture on one spot by a wall. Positions are (along the wall, up, out from the wall).
class Furnisher {
 public:
  Furnisher(Scene& scene, Random& random, const Pose& spot_to_world)
      : scene_(scene), random_(random), spot_to_world_(spot_to_world) {}

  void cabinet() {
    const double height = random_.uniform(0.7, 1.0);
    const Paint wood = paint(Material::wood);
    add_box({0, 0, 0.24}, {0.85, height, 0.48}, wood);
    add_box({0, height, 0.26}, {0.95, 0.06, 0.52}, wood);
    ornaments(height + 0.06);
    picture();
  }

  void table() {
    const double height = random_.uniform(0.6, 0.75);
    const Paint wood = paint(Material::wood);
    for (const double along : {-0.4, 0.4}) {
      for (const double out : {0.1, 0.6}) add_box({along, 0, out}, {0.08, height, 0.08}, wood);
    }
    add_box({0, height, 0.35}, {0.98, 0.07, 0.7}, wood);
    ornaments(height + 0.07);
    picture();
  }

  void bookcase() {
    const Paint wood = paint(Material::wood);
    const double gap = random_.uniform(0.48, 0.58);
    for (const double along : {-0.44, 0.44}) {
      add_box({along, 0, 0.17}, {0.07, 3 * gap + 0.07, 0.34}, wood);
    }
    for (int shelf = 0; shelf <= 3; ++shelf) {
      add_box({0, shelf * gap, 0.16}, {0.81, 0.06, 0.32}, wood);
      if (shelf == 3) break;
      const double along = random_.uniform(-0.2, 0.2);
      const Vec3 size{random_.uniform(0.2, 0.38), random_.uniform(0.2, 0.32), 0.24};
      add_box({along, shelf * gap + 0.06, 0.12}, size, paint(Material::books));
    }
  }

  void armchair() {
    const Paint cloth = paint(Material::cloth);
    add_box({0, 0, 0.36}, {0.62, 0.42, 0.72}, cloth);
    add_box({0, 0.42, 0.11}, {0.62, random_.uniform(0.4, 0.6), 0.22}, cloth);
    for (const double along : {-0.39, 0.39}) add_box({along, 0, 0.34}, {0.16, 0.62, 0.68}, cloth);
    add_sphere({random_.uniform(-0.12, 0.12), 0.38, 0.36}, 0.16, Material::cloth);
    picture();
  }

  void plant_and_lamp() {
    const double side = random_.below(2) == 0 ? -0.25 : 0.25;
    add_cylinder({side, 0, 0.35}, 0.18, 0.45);
    add_sphere({side, 0.38, 0.35}, random_.uniform(0.24, 0.3), Material::leaves);
    const double height = random_.uniform(1.05, 1.3);
    add_cylinder({-side, 0, 0.28}, 0.05, height);
    add_cylinder({-side, height, 0.28}, 0.19, 0.28);
  }

  void crates() {
    double up = 0;
    for (const double side : {0.52, 0.42, 0.3}) {
      const double along = random_.uniform(-0.1, 0.1);
      const double turn = random_.uniform(-0.6, 0.6);
      add_box({along, up, 0.38}, {side, side, side}, paint(Material::wood), turn);
      up += side;
    }
  }

 private:
  Paint paint(Material material) {
    return {kPalette[random_.below(std::size(kPalette))], random_.bits(), 0, 0, material};
  }

  void ornaments(double up) {
    const double side = random_.below(2) == 0 ? -0.24 : 0.24;
    add_sphere({side, up - 0.02, 0.28}, random_.uniform(0.1, 0.16));
    add_cylinder({-side, up, 0.26}, 0.09, random_.uniform(0.2, 0.36));
  }

  void picture() {
    const Vec3 base{random_.uniform(-0.15, 0.15), random_.uniform(1.25, 1.4), 0.03};
    const Vec3 size{random_.uniform(0.4, 0.7), random_.uniform(0.3, 0.5), 0.06};
    add_box(base, size, paint(Material::canvas));
  }

  // `base` is the middle of the shape's underside.
  static Vec3 centre_above(const Vec3& base, double height) {
    return {base[0], -base[1] - height / 2, -base[2]};
  }

  void add(Primitive primitive) {
    primitive.local_to_world = spot_to_world_ * primitive.local_to_world;
    scene_.primitives.push_back(primitive);
  }

  void add_box(const Vec3& base, const Vec3& size, const Paint& finish, double turn = 0) {
    Primitive turned = box({}, size, finish);
    turned.local_to_world = Pose::from_rotation_vector(centre_above(base, size[1]), {0, turn, 0});
    add(turned);
  }

  void add_sphere(const Vec3& base, double radius, Material material = Material::glaze) {
    add(sphere(centre_above(base, 2 * radius), radius, paint(material)));
  }

  void add_cylinder(const Vec3& base, double radius, double height) {
    add(cylinder(centre_above(base, height), radius, height, paint(Material::glaze)));
  }

  Scene& scene_;
  Random& random_;
  Pose spot_to_world_;
};

constexpr std::array kPieces{&Furnisher::cabinet,  &Furnisher::table,          &Furnisher::bookcase,
                             &Furnisher::armchair, &Furnisher::plant_and_lamp, &Furnisher::crates};

void add_any_piece(Scene& scene, Random& random, const Pose& spot_to_world) {
  Furnisher spot(scene, random, spot_to_world);
  (spot.*kPieces.at(random.below(kPieces.size())))();
}

/// The inner half of the wall that lies ahead of a room's middle, with its furniture.
void add_flat_wall(Scene& scene, Random& random, const Pose& middle, const Paint& paint,
                   bool has_door) {
  constexpr double kThickness = 0.08;
  constexpr double kDoorWidth = 1;
  constexpr double kDoorHeight = 2.05;
  constexpr double kAway = kRoomPitch / 2 - kThickness;
  const auto add_panel = [&](double along, double width, double bottom) {
    Primitive panel = box({along, -bottom / 2, kAway + kThickness / 2},
                          {width, 2 * kFloor - bottom, kThickness}, paint);
    panel.local_to_world = middle * panel.local_to_world;
    scene.primitives.push_back(panel);
  };
  add_panel(0, kDoorWidth, has_door ? kDoorHeight : 0);
  for (const double side : {-1, 1})
    add_panel(side * (kRoomPitch + kDoorWidth) / 4, (kRoomPitch - kDoorWidth) / 2, 0);
  for (const double along : {-1.15, 0.0, 1.15}) {
    if (along != 0 || !has_door)
      add_any_piece(scene, random, middle * Pose::from_rotation_vector({along, kFloor, kAway}, {}));
  }
}

}  // namespace

Scene flat(int columns, std::uint64_t variant) {
  Random random(variant);
  const auto pale = [&random] { return static_cast<std::uint8_t>(random.uniform(150, 195)); };
  Scene scene{
      {room({kRoomPitch * (columns - 1) / 2, 0, kRoomPitch / 2},
            {kRoomPitch * columns, 2 * kFloor, 2 * kRoomPitch}, {{150, 130, 110}, random.bits()})}};
  for (int i = 0; i < 2 * columns; ++i) {
    const int column = i / 2;
    const int row = i % 2;
    const Paint paint{{pale(), pale(), pale()}, random.bits()};
    const std::array doors{row == 0, column + 1 < columns, row == 1, column > 0};
    for (int wall = 0; wall < 4; ++wall) {
      add_flat_wall(scene, random,
                    Pose::from_rotation_vector({kRoomPitch * column, 0, kRoomPitch * row},
                                               {0, wall * std::numbers::pi / 2, 0}),
                    paint, doors.at(wall));
    }
  }
  return scene;
}

Scene furnished_room(std::uint64_t variant) {
  Random random(variant);
  const double width = random.uniform(4.0, 5.0);
  const double length = random.uniform(3.8, 4.6);
  const auto pale = [&random] { return static_cast<std::uint8_t>(random.uniform(160, 190)); };

  Scene scene;
  // A slab makes the floor, so that it has its own colour.
  scene.primitives.push_back(
      room({}, {width, 2 * kFloor + 0.2, length}, {{pale(), pale(), pale()}, random.bits()}));
  scene.primitives.push_back(
      box({0, kFloor + 0.25, 0}, {width + 1, 0.5, length + 1}, {{150, 120, 92}, random.bits()}));
  scene.primitives[0].paint.material = Material::plaster;
  scene.primitives[1].paint.material = Material::floorboards;

  std::array pieces = kPieces;
  int unused = 0;
  for (int wall = 0; wall < 4; ++wall) {
    const Pose facing = Pose::from_rotation_vector({}, {0, wall * std::numbers::pi / 2, 0});
    const double pitch = ((wall % 2 == 0 ? width : length) - 2 * kCorner) / kPiecesPerWall;
    const double away = (wall % 2 == 0 ? length : width) / 2;
    for (int slot = 0; slot < kPiecesPerWall; ++slot) {
      // Draws without replacement, so that neighbouring spots seldom look alike.
      if (unused == 0) unused = pieces.size();
      const int drawn = random.below(unused);
      std::swap(pieces[drawn], pieces[--unused]);
      const double along =
          (slot - (kPiecesPerWall - 1) / 2.0) * pitch + random.uniform(-0.04, 0.04);
      Furnisher spot(scene, random, facing * Pose::from_rotation_vector({along, kFloor, away}, {}));
      (spot.*pieces[unused])();
    }
  }
  return scene;
}

Scene pawn_on_table() {
  const auto paint = [](Color base, Material material) {
    return Paint{base, base[0], 0, 0, material};
  };
  const Paint wood = paint({140, 100, 72}, Material::wood);
  const Paint glaze = paint({80, 120, 172}, Material::glaze);
  Scene scene{{room({0, -0.5, 0}, {4, 2.7, 4}, paint({180, 176, 168}, Material::plaster)),
               box({0, 1, 0}, {5, 0.5, 5}, paint({150, 120, 92}, Material::floorboards)),
               box({0.05, 0.02, 0}, {1.1, 0.04, 0.8}, wood)}};
  for (const double x : {-0.43, 0.53}) {
    for (const double z : {-0.33, 0.33})
      scene.primitives.push_back(box({x, 0.39, z}, {0.06, 0.72, 0.06}, wood));
  }
  scene.primitives.insert(scene.primitives.end(), {cylinder({0, -0.025, 0}, 0.085, 0.05, glaze),
                                                   cylinder({0, -0.1, 0}, 0.04, 0.1, glaze),
                                                   sphere({0, -0.19, 0}, 0.06, glaze)});
  return scene;
}

Scene symmetric_room(std::uint64_t variant) {
  const Scene whole = furnished_room(variant);
  const Pose half_turn = Pose::from_rotation_vector({}, {0, std::numbers::pi, 0});
  Scene scene;
  for (Primitive piece : whole.primitives) {
    const auto [x, y, z] = piece.local_to_world.translation();
    if (x + z < 0) continue;
    scene.primitives.push_back(piece);
    piece.local_to_world = half_turn * piece.local_to_world;
    if (x + z > 0) scene.primitives.push_back(piece);
  }
  return scene;
}

Scene corridor_ring(double length, std::uint64_t variant) {
  constexpr double kHalfWidth = 1.3;
  constexpr double kPanel = 1.5;
  Random random(variant);
  const double radius = length / (2 * std::numbers::pi);
  const double span = 2 * (radius + kHalfWidth + 1);
  Scene scene{{room({}, {span, 2 * kFloor, span}, {{150, 130, 110}, random.bits()}),
               cylinder({}, radius - kHalfWidth, 3 * kFloor, {{180, 175, 165}, random.bits()})}};
  const int panels = static_cast<int>(2 * std::numbers::pi * (radius + kHalfWidth) / kPanel) + 1;
  for (int i = 0; i < panels; ++i) {
    const Pose facing = Pose::from_rotation_vector({}, {0, 2 * std::numbers::pi * i / panels, 0});
    Primitive panel = box({0, 0, radius + kHalfWidth + 0.1}, {1.2 * kPanel, 3 * kFloor, 0.2},
                          {{170, 180, 185}, random.bits()});
    panel.local_to_world = facing * panel.local_to_world;
    scene.primitives.push_back(panel);
    add_any_piece(scene, random,
                  facing * Pose::from_rotation_vector({0, kFloor, radius + kHalfWidth}, {}));
  }
  return scene;
}

Scene identical_rooms(int count, std::uint64_t variant) {
  constexpr double kWidth = 4;
  constexpr double kBack = 2.2;
  Random random(variant);
  const Paint walls{{175, 170, 165}, random.bits()};
  Scene one{{box({0, kFloor + 0.1, 0}, {kWidth, 0.2, 3 * kBack}, {{150, 120, 92}, random.bits()}),
             box({0, 0, kBack + 0.1}, {kWidth, 3 * kFloor, 0.2}, walls),
             box({kWidth / 2, 0, kBack - 0.5}, {0.1, 3 * kFloor, 1}, walls)}};
  for (const double along : {-1.2, 0.0, 1.2}) {
    add_any_piece(one, random, Pose::from_rotation_vector({along, kFloor, kBack}, {}));
  }
  Scene scene;
  for (int i = 0; i < count; ++i) {
    for (Primitive piece : one.primitives) {
      piece.local_to_world =
          Pose::from_rotation_vector({kWidth * i, 0, 0}, {}) * piece.local_to_world;
      scene.primitives.push_back(piece);
    }
  }
  return scene;
}

std::vector<Primitive> person(double x, double z, double metres_walked, std::uint64_t seed) {
  constexpr double kStride = 1.4;
  Random random(seed);
  const auto level = [&random] { return static_cast<std::uint8_t>(random.uniform(50, 200)); };
  const Paint clothes{{level(), level(), level()}, random.bits()};
  std::vector<Primitive> parts{sphere({x, kFloor - 1.59, z}, 0.11, {{205, 160, 135}}),
                               cylinder({x, kFloor - 1.15, z}, 0.17, 0.64, clothes)};
  const double swing = 0.4 * std::sin(2 * std::numbers::pi * metres_walked / kStride);
  const auto limb = [&](double height, double aside, double radius, double length, double angle) {
    Primitive part = cylinder({0, length / 2, 0}, radius, length, clothes);
    part.local_to_world =
        Pose::from_rotation_vector({x, kFloor - height, z + aside}, {0, 0, angle}) *
        part.local_to_world;
    parts.push_back(part);
  };
  for (const double side : {-1, 1}) {
    limb(0.86, 0.09 * side, 0.075, 0.86, swing * side);
    limb(1.42, 0.22 * side, 0.045, 0.62, -swing * side);
  }
  return parts;
}

}  // namespace voxweld::simulate
