#include <unordered_map>

#include "meshing/components.hpp"
#include "model/clean.hpp"
#include "model/geometry.hpp"

namespace voxweld::model {
namespace {

// A vertex is confirmed by so many observations.
constexpr double kConfirmingWeight = 4;
// A piece's evidence is its number of confirmed vertices, and this much for each of the others.
constexpr float kUnconfirmedEvidence = 0.125F;
// As much as a ball of three voxels has. Noise leaves smaller ones, but only beside a surface.
constexpr float kSureEvidence = 40;
constexpr float kEvidenceIfAlone = 6;
// In a mesh that is small itself, nothing with this share of the evidence is a crumb.
constexpr float kSureShare = 0.02F;

/// At each piece's label.
std::vector<float> evidence_of(const Mesh& mesh, const std::vector<std::int32_t>& labels,
                               const Mesh& confirmed) {
  // Where most of the surface was seen only a few times, that says nothing against a piece.
  const bool is_thinly_seen = 2 * confirmed.vertices.size() < mesh.vertices.size();
  std::vector<float> evidence(labels.size());
  // The confirmed mesh's vertices are among the mesh's, in the same order.
  std::span<const Point> left = confirmed.vertices.host();
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const bool is_confirmed = !left.empty() && left.front() == mesh.vertices.data()[i];
    if (is_confirmed) left = left.subspan(1);
    evidence[labels[i]] += is_confirmed || is_thinly_seen ? 1 : kUnconfirmedEvidence;
  }
  return evidence;
}

/// Takes the evidence of the doubtful pieces that begin within `reach` of a sure one.
void discount_clinging(std::span<const Point> vertices, const std::vector<std::int32_t>& labels,
                       float sure, float reach, std::vector<float>& evidence) {
  std::unordered_multimap<std::uint64_t, std::size_t> doubtful;
  for (std::size_t piece = 0; piece < evidence.size(); ++piece) {
    if (evidence[piece] < kEvidenceIfAlone || evidence[piece] >= sure) continue;
    const Vec3i cell = floor_to_int(to_vector(vertices[piece]) * (1 / reach));
    for (int i = 0; i < 27; ++i)
      doubtful.emplace(cell_key(cell + Vec3i{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}), piece);
  }
  if (doubtful.empty()) return;
  // Vertices are a voxel apart, so a few of them serve.
  for (std::size_t i = 0; i < vertices.size(); i += 3) {
    if (evidence[labels[i]] < sure) continue;
    const Vec3f point = to_vector(vertices[i]);
    for (auto [near, end] = doubtful.equal_range(cell_key(point, reach)); near != end; ++near) {
      if (length(to_vector(vertices[near->second]) - point) < reach) evidence[near->second] = 0;
    }
  }
}

}  // namespace

Mesh mesh_without_crumbs(const Volume& volume, double min_weight) {
  Mesh mesh = volume.extract_mesh({.min_weight = min_weight});
  if (mesh.triangles.empty()) return mesh;
  const std::vector<std::int32_t> labels = label_components(mesh);
  std::vector<float> evidence = evidence_of(
      mesh, labels,
      min_weight < kConfirmingWeight ? volume.extract_mesh({.min_weight = kConfirmingWeight})
                                     : mesh);
  const float sure = std::min(kSureEvidence, kSureShare * std::ranges::max(evidence));
  discount_clinging(mesh.vertices.host(), labels, sure,
                    static_cast<float>(*volume.options().truncation), evidence);
  const float least = std::min(sure, kEvidenceIfAlone);
  return triangles_where(
      mesh, [&](const Triangle& triangle) { return evidence[labels[triangle[0]]] >= least; });
}

}  // namespace voxweld::model
