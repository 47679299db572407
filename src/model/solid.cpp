// Volumetric diffusion (Davis et al., 2002): the signed distance is known beside the shell and in
// space that was seen to be empty, and spreads from there into the rest.
#include "model/solid.hpp"

#include "meshing/components.hpp"
#include "model/raster.hpp"

namespace voxweld::model {
namespace {

// In cells: how far from a vertex its plane gives the distance, and the room round the shell.
constexpr float kBand = 1.6F;
constexpr int kMargin = 4;
constexpr double kMostCells = 4e7;
constexpr int kSweeps = 24;
constexpr std::size_t kMostViews = 48;
constexpr int kViewSide = 384;
constexpr double kTruncationCells = 4;

/// Distances in cells. Cell (x, y, z) has its centre at (x, y, z) + 0.5 from the field's corner.
struct Field {
  struct Cell {
    float distance = kBand;
    bool is_known = false;
    Color color{128, 128, 128};
  };

  explicit Field(const Vec3i& sides)
      : size(sides), cells(static_cast<std::size_t>(sides.x) * sides.y * sides.z) {}

  [[nodiscard]] std::size_t index(const Vec3i& p) const {
    return (static_cast<std::size_t>(std::clamp(p.z, 0, size.z - 1)) * size.y +
            std::clamp(p.y, 0, size.y - 1)) *
               size.x +
           std::clamp(p.x, 0, size.x - 1);
  }
  /// Past its sides, the nearest.
  Cell& operator[](const Vec3i& p) { return cells[index(p)]; }

  template <class Visit>
  void for_each(Visit visit) {
    Cell* cell = cells.data();
    for (int z = 0; z < size.z; ++z) {
      for (int y = 0; y < size.y; ++y) {
        for (int x = 0; x < size.x; ++x) visit(Vec3i{x, y, z}, *cell++);
      }
    }
  }

  Vec3i size;
  std::vector<Cell> cells;
};

/// Where the field lies: its corner is `first` cells from the origin.
struct Placement {
  Vec3i first;
  float cell_size;

  [[nodiscard]] Vec3f centre(const Vec3i& cell) const {
    return ((first + cell).as<float>() + Vec3f{0.5F, 0.5F, 0.5F}) * cell_size;
  }
};

void measure_distances(const Mesh& shell, const Placement& place, Field& field) {
  std::vector<float> nearest(field.cells.size(), kBand);
  for (std::size_t i = 0; i < shell.vertices.size(); ++i) {
    const Vec3f vertex = to_vector(shell.vertices.data()[i]);
    const Vec3i middle = floor_to_int(vertex * (1 / place.cell_size)) - place.first;
    for (int k = 0; k < 125; ++k) {
      const Vec3i cell = middle + Vec3i{k % 5 - 2, k / 5 % 5 - 2, k / 25 - 2};
      const Vec3f offset = (place.centre(cell) - vertex) * (1 / place.cell_size);
      if (cell.z < 0 || length(offset) >= nearest[field.index(cell)]) continue;
      nearest[field.index(cell)] = length(offset);
      field[cell] = {dot(offset, to_vector(shell.normals.data()[i])), true,
                     shell.colors.empty() ? Color{} : shell.colors.data()[i]};
    }
  }
}

/// What lies before the front of a surface is outside.
void carve(const Mesh& scene, const Pose& camera, const Placement& place, Field& field) {
  constexpr double kHalf = kViewSide / 2.0;
  const Projector project =
      Projector::of(Pinhole::from({1.3 * kHalf, 1.3 * kHalf, kHalf, kHalf}).projection(), camera);
  DepthBuffer seen(kViewSide, kViewSide);
  for (std::int32_t face = 0; face < std::ssize(scene.triangles); ++face)
    seen.draw(scene, face, project);
  seen.face.for_each([&](int x, int y) {
    float& depth = seen.depth(x, y);
    if (seen.face(x, y) < 0) return void(depth = 0);
    const auto corners = corners_of(scene, scene.triangles.data()[seen.face(x, y)]);
    if (dot(area_vector(corners), project.eye - corners[0]) <= 0) depth = 0;
  });
  field.for_each([&](const Vec3i& at, Field::Cell& cell) {
    if (cell.is_known) return;
    const Vec3f p = project(place.centre(at));
    if (p.z <= 0 || !seen.depth.contains(p.x / p.z, p.y / p.z)) return;
    cell.is_known = true;
    seen.depth.round_about(p.x / p.z, p.y / p.z, [&](int x, int y, float /*weight*/) {
      cell.is_known = cell.is_known && p.z + kBand * place.cell_size < seen.depth(x, y);
    });
  });
}

/// Each unknown cell becomes the mean of its neighbours, starting from the answer at half the size.
void diffuse(Field& field) {  // NOLINT(misc-no-recursion)
  if (std::max({field.size.x, field.size.y, field.size.z}) > 8) {
    Field coarse({(field.size.x + 1) / 2, (field.size.y + 1) / 2, (field.size.z + 1) / 2});
    coarse.for_each([&](const Vec3i& at, Field::Cell& cell) {
      float sum = 0;
      float count = 0;
      for (int corner = 0; corner < 8; ++corner) {
        const Field::Cell& fine = field[at * 2 + corner_offset(corner)];
        if (!fine.is_known) continue;
        // Empty space is known everywhere, and would drown a thin rim of inside.
        const float weight = fine.distance < 0 ? 8 : 1;
        sum += weight * fine.distance;
        count += weight;
        if (fine.distance < kBand) cell.color = fine.color;
      }
      cell = {count > 0 ? sum / count : 0, count > 0, cell.color};
    });
    diffuse(coarse);
    field.for_each([&](const Vec3i& at, Field::Cell& cell) {
      const Field::Cell& parent = coarse[{at.x / 2, at.y / 2, at.z / 2}];
      if (!cell.is_known) cell = {parent.distance, false, parent.color};
    });
  }
  std::vector<Vec3i> unknown;
  field.for_each([&](const Vec3i& at, const Field::Cell& cell) {
    if (!cell.is_known) unknown.push_back(at);
  });
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (const Vec3i& at : unknown) {
      float sum = 0;
      for (const Vec3i& step : {Vec3i{1, 0, 0}, Vec3i{0, 1, 0}, Vec3i{0, 0, 1}})
        sum += field[at - step].distance + field[at + step].distance;
      field[at].distance = sum / 6;
    }
  }
}

/// The field's lowest layer goes on down to z = 0, under which its mirror image closes it.
Voxels voxels_of(Field& field, const Placement& place, bool has_color) {
  Voxels voxels{place.cell_size, kTruncationCells * place.cell_size, {}, {}, {}, {}};
  const Vec3i end = place.first + field.size;
  const auto add_block = [&](const Vec3i& block) {
    voxels.blocks.push_back({block.x, block.y, block.z});
    for (int i = 0; i < kBlockVoxels; ++i) {
      const Vec3i at = block * kBlockSide + Vec3i{i & 7, i >> 3 & 7, i >> 6};
      const Field::Cell& cell = field[at - place.first];
      const auto steps = static_cast<int>(
          std::floor(std::clamp(cell.distance, -kBand, kBand) * kDistanceSteps / kTruncationCells));
      voxels.voxels.push_back({(at.z < 0 ? std::abs(steps) : steps) * kFullWeight, kFullWeight});
      const auto level = [&](int channel) {
        return static_cast<std::uint16_t>(cell.color[channel] << 8);
      };
      if (has_color) voxels.colors.push_back({level(0), level(1), level(2), kFullWeight});
    }
  };
  for (int z = -1; z * kBlockSide < end.z; ++z) {
    for (int y = place.first.y >> 3; y * kBlockSide < end.y; ++y) {
      for (int x = place.first.x >> 3; x * kBlockSide < end.x; ++x) add_block({x, y, z});
    }
  }
  return voxels;
}

Mesh largest_piece(const Mesh& mesh) {
  const std::vector<std::int32_t> labels = label_components(mesh);
  std::vector<std::size_t> sizes(labels.size());
  for (const std::int32_t label : labels) ++sizes[label];
  const auto largest = std::ranges::max_element(sizes) - sizes.begin();
  return triangles_where(mesh,
                         [&](const Triangle& corners) { return labels[corners[0]] == largest; });
}

}  // namespace

Mesh solid_of(const Mesh& shell, float cut, const Mesh& scene, std::span<const Pose> cameras,
              const VolumeOptions& options) {
  Bounds bounds;
  for (const Point& vertex : shell.vertices.host()) bounds.add(to_vector(vertex));
  const Vec3d sides = (bounds.high - bounds.low).as<double>();
  const auto cell_size = static_cast<float>(
      std::max(options.voxel_size, std::cbrt(sides.x * sides.y * bounds.high.z / kMostCells)));
  const Vec3i margin{kMargin, kMargin, kMargin};
  Placement place{floor_to_int(bounds.low * (1 / cell_size)) - margin, cell_size};
  place.first.z = std::max(floor_to_int(cut / cell_size + 0.5F), place.first.z);
  Field field(floor_to_int(bounds.high * (1 / cell_size)) + margin + Vec3i{1, 1, 1} - place.first);

  measure_distances(shell, place, field);
  field.for_each([&](const Vec3i& at, Field::Cell& cell) {
    const Vec3i rest = field.size - at;
    if (std::min(at.x, at.y) == 0 || std::min({rest.x, rest.y, rest.z}) == 1) cell.is_known = true;
  });
  for (std::size_t i = 0; i < cameras.size(); i += cameras.size() / kMostViews + 1)
    carve(scene, cameras[i], place, field);
  diffuse(field);

  Volume volume({.voxel_size = cell_size,
                 .truncation = kTruncationCells * cell_size,
                 .device = "cpu",
                 .threads = options.threads,
                 .initial_blocks = 256});
  volume.import_voxels(voxels_of(field, place, !shell.colors.empty()));
  return largest_piece(volume.extract_mesh());
}

}  // namespace voxweld::model
