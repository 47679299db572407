#include "meshing/components.hpp"

#include <numeric>
#include <vector>

namespace voxweld {
namespace {

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::int32_t root(std::int32_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(std::int32_t a, std::int32_t b) {
    const std::int32_t first = root(a);
    const std::int32_t second = root(b);
    parents_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<std::int32_t> parents_;
};

template <class T>
Array<T> pick(const Array<T>& all, const std::vector<std::int32_t>& indices) {
  if (all.empty()) return {};
  std::vector<T> picked;
  picked.reserve(indices.size());
  for (const std::int32_t index : indices) picked.push_back(all.data()[index]);
  return picked;
}

}  // namespace

std::vector<std::int32_t> label_components(const Mesh& mesh) {
  DisjointSets pieces(mesh.vertices.size());
  for (const Triangle& triangle : mesh.triangles.host()) {
    pieces.join(triangle[0], triangle[1]);
    pieces.join(triangle[0], triangle[2]);
  }
  std::vector<std::int32_t> labels(mesh.vertices.size());
  for (std::int32_t vertex = 0; vertex < std::ssize(labels); ++vertex)
    labels[vertex] = pieces.root(vertex);
  return labels;
}

Mesh submesh(const Mesh& mesh, std::vector<Triangle> triangles) {
  std::vector<std::int32_t> new_index(mesh.vertices.size(), -1);
  for (const auto& [a, b, c] : triangles) new_index[a] = new_index[b] = new_index[c] = 0;
  std::vector<std::int32_t> kept;
  for (std::int32_t vertex = 0; vertex < std::ssize(new_index); ++vertex) {
    if (new_index[vertex] < 0) continue;
    new_index[vertex] = static_cast<std::int32_t>(kept.size());
    kept.push_back(vertex);
  }
  for (Triangle& triangle : triangles) {
    for (std::int32_t& corner : triangle) corner = new_index[corner];
  }
  return {pick(mesh.vertices, kept), pick(mesh.normals, kept), pick(mesh.colors, kept),
          std::move(triangles)};
}

Mesh without_small_components(const Mesh& mesh, std::size_t min_triangles) {
  const std::vector<std::int32_t> labels = label_components(mesh);
  std::vector<std::size_t> sizes(labels.size());
  for (const Triangle& triangle : mesh.triangles.host()) ++sizes[labels[triangle[0]]];
  return triangles_where(
      mesh, [&](const Triangle& triangle) { return sizes[labels[triangle[0]]] >= min_triangles; });
}

}  // namespace voxweld
