#include <utility>
#include <vector>

#include "model/clean.hpp"
#include "model/geometry.hpp"
#include "model/rim.hpp"
#include "model/stretches.hpp"

namespace voxweld::model {
namespace {

// One unobserved voxel leaves a hole of two voxels by two.
constexpr std::size_t kMostEdges = 16;
constexpr float kWidestVoxels = 4;

class PinholeCloser {
 public:
  PinholeCloser(const Mesh& mesh, const Trimmed& trimmed, float voxel_size, int threads)
      : mesh_(mesh),
        kept_(trimmed.kept),
        is_in_flap_(trimmed.is_in_flap),
        widest_(kWidestVoxels * voxel_size),
        threads_(threads),
        edges_(trimmed.missing_edges),
        next_(edges_.size()),
        is_closed_(edges_.size()) {
    in_parallel(threads, edges_.size(), kLeastEdges, [&](std::size_t edge) {
      next_[edge] = std::ranges::lower_bound(edges_, Edge(edges_[edge].second, 0)) - edges_.begin();
    });
  }

  Mesh closed() && {
    // Holes compete for edges, so they are closed in turn. But most edges begin none at all.
    std::vector<std::uint8_t> begins_loop(edges_.size());
    in_parallel(threads_, edges_.size(), kLeastEdges, [&](std::size_t edge) {
      Loop loop;
      begins_loop[edge] = follow(edge, loop, 0, [](auto /*loop*/) { return true; }) ? 1 : 0;
    });
    for (std::size_t edge = 0; edge < edges_.size(); ++edge) {
      if (begins_loop[edge] == 0) continue;
      Loop loop;
      follow(edge, loop, 0, [this](auto whole) { return this->close_loop(whole); });
    }
    return {joined(mesh_.vertices, vertices_), joined(mesh_.normals, normals_),
            joined(mesh_.colors, colors_), joined_triangles()};
  }

 private:
  using Loop = std::array<std::size_t, kMostEdges>;
  /// That are worth a thread's while.
  static constexpr std::uint32_t kLeastEdges = 512;

  template <class T>
  [[nodiscard]] Array<T> joined(const Array<T>& old, const std::vector<T>& added) const {
    if (old.empty()) return {};
    Array<T> all = zeros<T>(kept_.count + added.size());
    in_stretches(threads_, kept_.places.size(), [&](std::size_t begin, std::size_t end) {
      const T* const from = old.data();
      T* const to = all.data();
      for (std::size_t i = begin; i < end; ++i) {
        if (const std::int32_t place = place_of(i); place != Kept::kDropped) to[place] = from[i];
      }
    });
    std::ranges::copy(added, all.data() + kept_.count);
    return all;
  }

  [[nodiscard]] Array<Triangle> joined_triangles() const {
    const Triangle* const old = mesh_.triangles.data();
    const Selection kept(threads_, mesh_.triangles.size(), [&](std::size_t i) {
      return place_of(old[i][0]) != Kept::kDropped && !is_in_flap_[i];
    });
    Array<Triangle> all = zeros<Triangle>(kept.size() + triangles_.size());
    kept.for_each(
        [&](std::size_t i, std::size_t place) {
          all.data()[place] = {place_of(old[i][0]), place_of(old[i][1]), place_of(old[i][2])};
        },
        [](std::size_t /*dropped*/) {});
    std::ranges::copy(triangles_, all.data() + kept.size());
    return all;
  }

  [[nodiscard]] std::int32_t place_of(std::size_t vertex) const {
    return kept_.places.data()[vertex];
  }

  /// Extends the loop of `count` edges, which begins at its lowest vertex. Holes may touch, so a
  /// vertex may have several ways on. Returns whether `take` took a whole loop.
  template <class Take>
  // NOLINTNEXTLINE(misc-no-recursion)
  bool follow(std::size_t edge, Loop& loop, std::size_t count, const Take& take) const {
    const auto [from, to] = edges_[edge];
    const auto leaves_from = [&, vertex = from](std::size_t e) {
      return edges_[e].first == vertex;
    };
    if (is_closed_[edge] || count == kMostEdges ||
        std::ranges::any_of(std::span(loop).first(count), leaves_from))
      return false;
    loop[count++] = edge;
    const std::int32_t start = edges_[loop.front()].first;
    if (to == start && take(std::span(loop).first(count))) return true;
    for (std::size_t next = next_[edge];
         to > start && next < edges_.size() && edges_[next].first == to; ++next) {
      if (follow(next, loop, count, take)) return true;
    }
    return false;
  }

  /// With a fan from its middle, unless it is too wide, or is the outline of a flap.
  bool close_loop(std::span<const std::size_t> loop) {
    const Vec3f origin = to_vector(mesh_.vertices.data()[edges_[loop.front()].first]);
    Bounds bounds;
    Vec3f sum{}, normal{}, color{}, area{};
    for (const std::size_t edge : loop) {
      const auto [from, to] = edges_[edge];
      const Vec3f point = to_vector(mesh_.vertices.data()[from]) - origin;
      bounds.add(point);
      sum = sum + point;
      area = area + cross(point, to_vector(mesh_.vertices.data()[to]) - origin);
      normal = normal + to_vector(mesh_.normals.data()[from]);
      if (!mesh_.colors.empty()) color = color + to_vector(mesh_.colors.data()[from]);
    }
    if (bounds.longest_side() > widest_ || dot(area, normal) <= 0) return false;

    const auto middle = static_cast<std::int32_t>(kept_.count + vertices_.size());
    const float share = 1.0F / static_cast<float>(loop.size());
    vertices_.push_back(to_point(origin + sum * share));
    normals_.push_back(to_point(normalized(normal)));
    if (!mesh_.colors.empty()) colors_.push_back(to_color(color * share));
    for (const std::size_t edge : loop) {
      triangles_.push_back({place_of(edges_[edge].first), place_of(edges_[edge].second), middle});
      is_closed_[edge] = true;
    }
    return true;
  }

  const Mesh& mesh_;
  const Kept& kept_;
  const std::vector<bool>& is_in_flap_;
  float widest_;
  int threads_;
  const std::vector<Edge>& edges_;
  /// For each edge, the first that may go on from it.
  std::vector<std::size_t> next_;
  std::vector<bool> is_closed_;
  // What closing adds.
  std::vector<Point> vertices_, normals_;
  std::vector<Color> colors_;
  std::vector<Triangle> triangles_;
};

}  // namespace

Mesh without_pinholes(const Mesh& mesh, const Kept& kept, float voxel_size, int threads) {
  const Trimmed trimmed = trim_rim(mesh, kept, threads);
  return PinholeCloser(mesh, trimmed, voxel_size, threads).closed();
}

}  // namespace voxweld::model
