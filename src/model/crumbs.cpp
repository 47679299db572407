#include <atomic>
#include <memory_resource>
#include <unordered_map>
#include <utility>

#include "model/clean.hpp"
#include "model/geometry.hpp"
#include "model/stretches.hpp"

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

constexpr auto kRelaxed = std::memory_order_relaxed;

/// Disjoint sets that any number of threads may join. A parent is always lower than its child.
struct Forest {
  std::int32_t* parents;

  [[nodiscard]] std::atomic_ref<std::int32_t> parent(std::int32_t member) const {
    return std::atomic_ref(parents[member]);
  }

  [[nodiscard]] std::int32_t root(std::int32_t member, bool shortens_path) const {
    std::int32_t above = parent(member).load(kRelaxed);
    for (std::int32_t next = 0; (next = parent(above).load(kRelaxed)) != above;) {
      if (shortens_path) parent(member).store(next, kRelaxed);
      member = std::exchange(above, next);
    }
    return above;
  }

  void join(std::int32_t a, std::int32_t b) const {
    while ((a = root(a, true)) != (b = root(b, true))) {
      if (a > b) std::swap(a, b);
      if (parent(b).compare_exchange_weak(b, a, kRelaxed)) return;
    }
  }
};

/// At each piece's label.
Array<float> evidence_of(const Mesh& mesh, std::span<const std::int32_t> labels,
                         const Mesh& confirmed) {
  // Where most of the surface was seen only a few times, that says nothing against a piece.
  const bool is_thinly_seen = 2 * confirmed.vertices.size() < mesh.vertices.size();
  Array<float> evidence = zeros<float>(labels.size());
  // The confirmed mesh's vertices are among the mesh's, in the same order.
  std::span<const Point> left = is_thinly_seen ? std::span<Point>() : confirmed.vertices.host();
  for (std::size_t i = 0; i < labels.size();) {
    // A run of one piece adds up in a register.
    const std::int32_t piece = labels[i];
    float sum = evidence.data()[piece];
    for (; i < labels.size() && labels[i] == piece; ++i) {
      const bool is_confirmed = !left.empty() && left.front() == mesh.vertices.data()[i];
      if (is_confirmed) left = left.subspan(1);
      sum += is_confirmed || is_thinly_seen ? 1 : kUnconfirmedEvidence;
    }
    evidence.data()[piece] = sum;
  }
  return evidence;
}

/// The doubtful pieces that begin within `reach` of a sure one, some of them several times.
std::vector<std::int32_t> clinging(std::span<const Point> vertices,
                                   std::span<const std::int32_t> labels,
                                   std::span<const std::int32_t> pieces,
                                   std::span<const float> evidence, float sure, float reach,
                                   int threads) {
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_multimap<std::uint64_t, std::int32_t> doubtful(&memory);
  const auto is_doubtful = [&](std::int32_t piece) {
    return evidence[piece] >= kEvidenceIfAlone && evidence[piece] < sure;
  };
  doubtful.reserve(27 * std::ranges::count_if(pieces, is_doubtful));
  for (const std::int32_t piece : pieces) {
    if (!is_doubtful(piece)) continue;
    const Vec3i cell = floor_to_int(to_vector(vertices[piece]) * (1 / reach));
    for (int i = 0; i < 27; ++i)
      doubtful.emplace(cell_key(cell + Vec3i{i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}), piece);
  }
  if (doubtful.empty()) return {};
  // Vertices are a voxel apart, so every third serves.
  return gathered<std::int32_t>(
      threads, (vertices.size() + 2) / 3, [&](std::size_t i, auto& found) {
        if (evidence[labels[3 * i]] < sure) return;
        const Vec3f point = to_vector(vertices[3 * i]);
        for (auto [near, end] = doubtful.equal_range(cell_key(point, reach)); near != end; ++near) {
          if (length(to_vector(vertices[near->second]) - point) < reach)
            found.push_back(near->second);
        }
      });
}

}  // namespace

Array<std::int32_t> label_pieces(const Mesh& mesh, int threads) {
  Array<std::int32_t> labels = zeros<std::int32_t>(mesh.vertices.size());
  const Forest forest{labels.data()};
  in_stretches(threads, labels.size(), [&](std::size_t begin, std::size_t end) {
    std::iota(labels.data() + begin, labels.data() + end, static_cast<std::int32_t>(begin));
  });
  in_stretches(threads, mesh.triangles.size(), [&](std::size_t begin, std::size_t end) {
    for (const auto& [a, b, c] : mesh.triangles.host().subspan(begin, end - begin)) {
      forest.join(a, b);
      forest.join(a, c);
    }
  });
  // Shortening a path could now overwrite another thread's final label.
  in_stretches(threads, labels.size(), [&](std::size_t begin, std::size_t end) {
    for (auto vertex = static_cast<std::int32_t>(begin); std::cmp_less(vertex, end); ++vertex)
      forest.parent(vertex).store(forest.root(vertex, false), kRelaxed);
  });
  return labels;
}

Kept all_of(const Mesh& mesh) {
  return kept_where(1, mesh.vertices.size(), [](std::size_t /*vertex*/) { return true; });
}

Kept all_but_crumbs(const Mesh& mesh, const Volume& volume, double min_weight) {
  if (mesh.triangles.empty()) return {};
  const int threads = volume.options().threads;
  const Array<std::int32_t> label_array = label_pieces(mesh, threads);
  const std::span<std::int32_t> labels = label_array.host();
  const Array<float> evidence_array = evidence_of(
      mesh, labels,
      min_weight < kConfirmingWeight ? volume.extract_mesh({.min_weight = kConfirmingWeight})
                                     : mesh);
  const std::span<float> evidence = evidence_array.host();
  const auto pieces =
      gathered<std::int32_t>(threads, labels.size(), [&](std::size_t i, auto& found) {
        if (std::cmp_equal(labels[i], i)) found.push_back(labels[i]);
      });
  float most = 0;
  for (const std::int32_t piece : pieces) most = std::max(most, evidence[piece]);
  const float sure = std::min(kSureEvidence, kSureShare * most);
  const auto reach = static_cast<float>(*volume.options().truncation);
  for (const std::int32_t piece :
       clinging(mesh.vertices.host(), labels, pieces, evidence, sure, reach, threads)) {
    evidence[piece] = 0;
  }
  const float least = std::min(sure, kEvidenceIfAlone);
  return kept_where(threads, labels.size(),
                    [=](std::size_t vertex) { return evidence[labels[vertex]] >= least; });
}

}  // namespace voxweld::model
