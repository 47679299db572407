#include "model/charts.hpp"

#include <numeric>
#include <tuple>

#include "model/raster.hpp"

namespace voxweld::model {
namespace {

constexpr int kGutter = 2;
// How far a chart may reach past its first triangle, in texels. Small ones pack closely.
constexpr int kReach = 256;
// The least cosine between a triangle and its chart. A small one would cost more in a chart of its
// own than it loses by being foreshortened.
constexpr float kFacing = 0.55F;
constexpr float kFacingIfSmall = 0.1F;
constexpr float kResolutionsPerOctave = 4;
constexpr std::int32_t kNone = -1;

/// For each triangle, the one across each edge.
std::vector<Triangle> neighbours_of(std::span<const Triangle> triangles) {
  std::vector<std::tuple<std::int32_t, std::int32_t, std::size_t>> edges;
  edges.reserve(3 * triangles.size());
  for (std::size_t i = 0; i < 3 * triangles.size(); ++i) {
    const auto [low, high] = std::minmax(triangles[i / 3][i % 3], triangles[i / 3][(i + 1) % 3]);
    edges.emplace_back(low, high, i);
  }
  std::ranges::sort(edges);
  std::vector<Triangle> neighbours(triangles.size(), {kNone, kNone, kNone});
  for (std::size_t i = 1; i < edges.size(); ++i) {
    const auto [low, high, own] = edges[i];
    const auto [other_low, other_high, other] = edges[i - 1];
    if (low != other_low || high != other_high) continue;
    neighbours[own / 3][own % 3] = static_cast<std::int32_t>(other / 3);
    neighbours[other / 3][other % 3] = static_cast<std::int32_t>(own / 3);
  }
  return neighbours;
}

/// Grows one chart at a time in a window, where it sees at once if the chart would overlap itself.
class Grower {
 public:
  Grower(const Mesh& mesh, std::vector<float> resolutions, int max_side, Atlas& atlas)
      : mesh_(mesh),
        resolutions_(std::move(resolutions)),
        reach_(std::min(kReach, max_side / 4 - 2 * kGutter)),
        atlas_(atlas),
        neighbours_(neighbours_of(mesh.triangles.host())),
        is_charted_(resolutions_.size()),
        coordinate_of_(mesh.vertices.size(), kNone) {
    for (std::int32_t face = 0; face < std::ssize(resolutions_); ++face) {
      const auto [a, b, c] = corners(face);
      areas_.push_back(length(area_vector({a, b, c})));
      const float longest = std::max({length(b - a), length(c - b), length(a - c)});
      const float step = std::ceil(kResolutionsPerOctave * std::log2(resolutions_[face]));
      resolutions_[face] = std::min(std::exp2(step / kResolutionsPerOctave),
                                    static_cast<float>(max_side) / 2 / longest);
    }
    small_area_ = quantile(areas_, 0.5);
    atlas_ = {};
    atlas_.triangles.resize(areas_.size());
    atlas_.patches.resize(areas_.size());
  }

  std::vector<Chart> grow_all() && {
    // The finest go first, so that no triangle joins a chart that is too coarse for it. Small ones
    // wait to be taken in by a large one's chart.
    std::vector<std::int32_t> seeds(areas_.size());
    std::iota(seeds.begin(), seeds.end(), 0);
    std::ranges::sort(seeds, std::greater(), [&](std::int32_t face) {
      return std::tuple(!is_small(face), resolutions_[face], areas_[face], face);
    });
    std::vector<Chart> charts;
    for (const std::int32_t seed : seeds) {
      if (!is_charted_[seed]) charts.push_back(grow(seed));
    }
    return charts;
  }

 private:
  [[nodiscard]] std::array<Vec3f, 3> corners(std::int32_t face) const {
    return corners_of(mesh_, mesh_.triangles.data()[face]);
  }
  [[nodiscard]] bool is_small(std::int32_t face) const { return areas_[face] < small_area_; }

  /// In the window, as rasterize() takes them.
  [[nodiscard]] std::array<Vec3f, 3> flattened(std::int32_t face) const {
    std::array<Vec3f, 3> places = corners(face);
    for (Vec3f& place : places) {
      place = Vec3f{dot(place - origin_, right_), dot(place - origin_, down_), 0} * resolution_ +
              offset_;
    }
    return places;
  }

  void open_window(std::int32_t seed) {
    const Vec3f own = normalized(area_vector(corners(seed)));
    Vec3f smooth{};
    for (const std::int32_t corner : mesh_.triangles.data()[seed])
      smooth = smooth + to_vector(mesh_.normals.data()[corner]);
    smooth = normalized(smooth);
    normal_ = is_small(seed) && dot(own, smooth) > kFacing ? smooth : own;
    if (dot(normal_, normal_) < 0.5F) normal_ = {0, 0, 1};
    right_ =
        normalized(cross(std::abs(normal_.z) < 0.7F ? Vec3f{0, 0, 1} : Vec3f{0, 1, 0}, normal_));
    down_ = cross(right_, normal_);
    origin_ = corners(seed)[0];
    resolution_ = resolutions_[seed];
    offset_ = {};
    Bounds bounds;
    for (const Vec3f& place : flattened(seed)) bounds.add(place);
    const auto margin = static_cast<float>(reach_ + kGutter);
    offset_ = Vec3f{margin, margin, 1} - bounds.low;
    // Every texel is free between charts, whatever the window's shape.
    owners_.width = static_cast<int>(bounds.high.x + offset_.x + margin);
    owners_.height = static_cast<int>(bounds.high.y + offset_.y + margin);
    owners_.pixels.resize(
        std::max(owners_.pixels.size(), static_cast<std::size_t>(owners_.width) * owners_.height),
        kNone);
  }

  [[nodiscard]] bool suits(std::int32_t face) const {
    const float facing = dot(area_vector(corners(face)), normal_);
    if (areas_[face] * resolution_ * resolution_ < 0.5F) return true;
    if (is_small(face))
      return facing > kFacingIfSmall * areas_[face] && resolutions_[face] < 2 * resolution_;
    return facing > kFacing * areas_[face] && 2.5F * resolutions_[face] > resolution_;
  }

  /// Takes the triangle's texels, unless it leaves the window or covers another's.
  bool claim(std::int32_t face, Bounds& bounds) {
    const std::array<Vec3f, 3> places = flattened(face);
    constexpr float kEdge = kGutter + 1;
    for (const Vec3f& place : places) {
      if (!owners_.contains(place.x - kEdge, place.y - kEdge) ||
          !owners_.contains(place.x + kEdge, place.y + kEdge))
        return false;
    }
    // A texel's centre may lie just on an edge.
    int taken = 0;
    rasterize(places, owners_.width, owners_.height,
              [&](int x, int y, float) { taken += owners_(x, y) != kNone ? 1 : 0; });
    if (taken > 1) return false;
    rasterize(places, owners_.width, owners_.height,
              [&](int x, int y, float) { owners_(x, y) = face; });
    for (const Vec3f& place : places) bounds.add(place);
    is_charted_[face] = true;
    return true;
  }

  Chart grow(std::int32_t seed) {
    open_window(seed);
    Chart chart{.faces = {seed}};
    Bounds bounds;
    claim(seed, bounds);
    for (std::size_t i = 0; i < chart.faces.size(); ++i) {
      for (const std::int32_t next : neighbours_[chart.faces[i]]) {
        if (next != kNone && !is_charted_[next] && suits(next) && claim(next, bounds))
          chart.faces.push_back(next);
      }
    }
    const Vec3i low = floor_to_int(bounds.low) - Vec3i{kGutter, kGutter, 0};
    chart.width = floor_to_int(bounds.high.x) + kGutter + 1 - low.x;
    chart.height = floor_to_int(bounds.high.y) + kGutter + 1 - low.y;
    describe(chart, low.as<float>());
    record_runs(chart, take_texels(chart, low));
    return chart;
  }

  void describe(Chart& chart, const Vec3f& low) {
    chart.first_coordinate = atlas_.coordinates.size();
    for (const std::int32_t face : chart.faces) {
      const std::array<Vec3f, 3> places = flattened(face);
      for (int i = 0; i < 3; ++i) {
        std::int32_t& number = coordinate_of_[mesh_.triangles.data()[face][i]];
        if (number < static_cast<std::int32_t>(chart.first_coordinate)) {
          number = static_cast<std::int32_t>(atlas_.coordinates.size());
          atlas_.coordinates.push_back({places[i].x - low.x, places[i].y - low.y});
        }
        atlas_.triangles[face][i] = number;
      }
      Vec3f normal = area_vector(corners(face));
      if (dot(normal, normal_) <= kFacingIfSmall * areas_[face]) normal = normal_;
      const auto in_plane = [&](const Vec3f& axis) {
        return (axis - normal_ * (dot(axis, normal) / dot(normal_, normal))) * (1 / resolution_);
      };
      atlas_.patches[face] = {places[0].x - low.x, places[0].y - low.y, in_plane(right_),
                              in_plane(down_)};
    }
    chart.coordinates = atlas_.coordinates.size() - chart.first_coordinate;
  }

  /// Clears the window, and gives each texel of the chart its triangle, gutters too.
  Raster<std::int32_t> take_texels(const Chart& chart, const Vec3i& low) {
    // A sliver may cover no texel's centre, but it still reads those along its edges.
    for (const std::int32_t face : chart.faces) {
      const std::array<Vec3f, 3> places = flattened(face);
      for (int i = 0; i < 3; ++i) {
        const Vec3f edge = places[(i + 1) % 3] - places[i];
        const int steps = static_cast<int>(length(edge)) + 1;
        for (int step = 0; step < steps; ++step) {
          const Vec3f place =
              places[i] + edge * (static_cast<float>(step) / static_cast<float>(steps));
          std::int32_t& owner = owners_(static_cast<int>(place.x), static_cast<int>(place.y));
          if (owner == kNone) owner = face;
        }
      }
    }
    Raster<std::int32_t> own(chart.width, chart.height);
    own.for_each(
        [&](int x, int y) { own(x, y) = std::exchange(owners_(low.x + x, low.y + y), kNone); });
    for (int ring = 0; ring < kGutter; ++ring) {
      const Raster<std::int32_t> inner = own;
      own.for_each([&](int x, int y) {
        if (inner(x, y) != kNone) return;
        own(x, y) =
            std::max({inner(std::max(x - 1, 0), y), inner(std::min(x + 1, own.width - 1), y),
                      inner(x, std::max(y - 1, 0)), inner(x, std::min(y + 1, own.height - 1))});
      });
    }
    return own;
  }

  void record_runs(const Chart& chart, const Raster<std::int32_t>& own) {
    const auto for_each_run = [&](auto visit) {
      for (int y = 0; y < own.height; ++y) {
        for (int left = 0, right = 0; left < own.width; left = right) {
          while (right < own.width && own(right, y) == own(left, y)) ++right;
          if (own(left, y) != kNone)
            visit(atlas_.patches[own(left, y)], Patch::Run{y, left, right});
        }
      }
    };
    for_each_run([](Patch& patch, const Patch::Run&) { ++patch.runs; });
    std::size_t end = atlas_.runs.size();
    for (const std::int32_t face : chart.faces) {
      Patch& patch = atlas_.patches[face];
      patch.first_run = end;
      end += std::exchange(patch.runs, 0);
    }
    atlas_.runs.resize(end);
    for_each_run([&](Patch& patch, const Patch::Run& run) {
      atlas_.runs[patch.first_run + patch.runs++] = run;
    });
  }

  const Mesh& mesh_;
  std::vector<float> resolutions_;
  int reach_;
  Atlas& atlas_;
  std::vector<Triangle> neighbours_;
  std::vector<float> areas_;
  float small_area_ = 0;
  std::vector<bool> is_charted_;
  /// Each vertex's, in the last chart that used it.
  std::vector<std::int32_t> coordinate_of_;

  // The window.
  Vec3f origin_{}, right_{}, down_{}, normal_{}, offset_{};
  float resolution_ = 0;
  Raster<std::int32_t> owners_;
};

}  // namespace

std::vector<Chart> grow_charts(const Mesh& mesh, std::vector<float> resolutions, int max_side,
                               Atlas& atlas) {
  return Grower(mesh, std::move(resolutions), max_side, atlas).grow_all();
}

}  // namespace voxweld::model
