#include <utility>
#include <vector>

#include "model/clean.hpp"
#include "model/geometry.hpp"

namespace voxweld::model {
namespace {

// One unobserved voxel leaves a hole of two voxels by two.
constexpr std::size_t kMostEdges = 16;
constexpr float kWidestVoxels = 4;

using Edge = std::pair<std::int32_t, std::int32_t>;

/// The edges that would close the mesh, sorted: the reverse of each that has none.
std::vector<Edge> missing_edges(const Mesh& mesh) {
  // Round an inner vertex, each neighbour comes once before it and once after.
  std::vector<std::uint32_t> balance(mesh.vertices.size());
  for (const auto& [a, b, c] : mesh.triangles.host()) {
    balance[a] ^= b ^ c;
    balance[b] ^= c ^ a;
    balance[c] ^= a ^ b;
  }
  std::vector<Edge> edges;
  for (const Triangle& triangle : mesh.triangles.host()) {
    for (int i = 0; i < 3; ++i) {
      const Edge edge(triangle[(i + 1) % 3], triangle[i]);
      if (balance[edge.first] != 0 && balance[edge.second] != 0) edges.push_back(edge);
    }
  }
  std::ranges::sort(edges);
  std::vector<Edge> missing;
  for (const auto& [from, to] : edges) {
    if (!std::ranges::binary_search(edges, Edge(to, from))) missing.emplace_back(from, to);
  }
  return missing;
}

class PinholeCloser {
 public:
  PinholeCloser(const Mesh& mesh, float voxel_size)
      : mesh_(mesh), widest_(kWidestVoxels * voxel_size), edges_(missing_edges(mesh)) {
    for (const auto& [from, to] : edges_) {
      next_.push_back(std::ranges::lower_bound(edges_, Edge(to, 0)) - edges_.begin());
    }
    is_closed_.resize(edges_.size());
  }

  Mesh closed() && {
    for (std::size_t edge = 0; edge < edges_.size(); ++edge) {
      loop_.clear();
      follow(edge);
    }
    return {joined(mesh_.vertices, vertices_), joined(mesh_.normals, normals_),
            joined(mesh_.colors, colors_), joined(mesh_.triangles, triangles_)};
  }

 private:
  template <class T>
  static Array<T> joined(const Array<T>& old, const std::vector<T>& added) {
    std::vector<T> all;
    all.reserve(old.size() + added.size());
    all.insert(all.end(), old.host().begin(), old.host().end());
    all.insert(all.end(), added.begin(), added.end());
    return all;
  }

  /// Extends the loop, which begins at its lowest vertex. Holes may touch, so a vertex may have
  /// several ways on. Returns whether the loop was closed.
  bool follow(std::size_t edge) {  // NOLINT(misc-no-recursion)
    const auto [from, to] = edges_[edge];
    const auto leaves_from = [&, vertex = from](std::size_t e) {
      return edges_[e].first == vertex;
    };
    if (is_closed_[edge] || loop_.size() == kMostEdges || std::ranges::any_of(loop_, leaves_from))
      return false;
    loop_.push_back(edge);
    const std::int32_t start = edges_[loop_.front()].first;
    if (to == start && close_loop()) return true;
    for (std::size_t next = next_[edge];
         to > start && next < edges_.size() && edges_[next].first == to; ++next) {
      if (follow(next)) return true;
    }
    loop_.pop_back();
    return false;
  }

  /// With a fan from its middle, unless it is too wide, or is the outline of a flap.
  bool close_loop() {
    const Vec3f origin = to_vector(mesh_.vertices.data()[edges_[loop_.front()].first]);
    Bounds bounds;
    Vec3f sum{}, normal{}, color{}, area{};
    for (const std::size_t edge : loop_) {
      const auto [from, to] = edges_[edge];
      const Vec3f point = to_vector(mesh_.vertices.data()[from]) - origin;
      bounds.add(point);
      sum = sum + point;
      area = area + cross(point, to_vector(mesh_.vertices.data()[to]) - origin);
      normal = normal + to_vector(mesh_.normals.data()[from]);
      if (!mesh_.colors.empty()) color = color + to_vector(mesh_.colors.data()[from]);
    }
    if (bounds.longest_side() > widest_ || dot(area, normal) <= 0) return false;

    const auto middle = static_cast<std::int32_t>(mesh_.vertices.size() + vertices_.size());
    const float share = 1.0F / static_cast<float>(loop_.size());
    vertices_.push_back(to_point(origin + sum * share));
    normals_.push_back(to_point(normalized(normal)));
    if (!mesh_.colors.empty()) colors_.push_back(to_color(color * share));
    for (const std::size_t edge : loop_) {
      triangles_.push_back({edges_[edge].first, edges_[edge].second, middle});
      is_closed_[edge] = true;
    }
    return true;
  }

  const Mesh& mesh_;
  float widest_;
  std::vector<Edge> edges_;
  /// For each edge, the first that may go on from it.
  std::vector<std::size_t> next_;
  std::vector<bool> is_closed_;
  std::vector<std::size_t> loop_;
  // What closing adds.
  std::vector<Point> vertices_, normals_;
  std::vector<Color> colors_;
  std::vector<Triangle> triangles_;
};

}  // namespace

Mesh without_pinholes(const Mesh& mesh, float voxel_size) {
  return PinholeCloser(mesh, voxel_size).closed();
}

}  // namespace voxweld::model
