#include "model/rim.hpp"

#include <atomic>
#include <compare>
#include <optional>

#include "model/stretches.hpp"

namespace voxweld::model {
namespace {

// Four voxels by four.
constexpr std::size_t kMostFlapTriangles = 32;

/// Zero for an inner vertex, round which each neighbour comes once before it and once after.
Array<std::uint32_t> balances(const Mesh& mesh, const Kept& kept, int threads) {
  Array<std::uint32_t> all = zeros<std::uint32_t>(mesh.vertices.size());
  // Scrambled, or four close numbers would often cancel where a rim passes twice.
  const auto mark = [places = kept.places.data()](std::int32_t vertex) {
    const std::uint32_t product = static_cast<std::uint32_t>(places[vertex]) * 0x9e3779b1U;
    return product ^ product >> 15;
  };
  in_stretches(threads, mesh.triangles.size(), [&](std::size_t begin, std::size_t end) {
    // Most vertices cancel out within a stretch, and then cost no atomic operation.
    struct Partial {
      std::int32_t vertex;
      std::uint32_t balance;
    };
    std::array<Partial, 2048> recent{};
    const auto hand_in = [&](Partial& partial) {
      if (partial.balance == 0) return;
      std::atomic_ref(all.data()[partial.vertex])
          .fetch_xor(std::exchange(partial.balance, 0), std::memory_order_relaxed);
    };
    const auto add = [&](std::int32_t vertex, std::uint32_t neighbours) {
      Partial& partial = recent[vertex % recent.size()];
      if ((partial.vertex != vertex ? partial.balance : 0) != 0) hand_in(partial);
      partial = {vertex, partial.balance ^ neighbours};
    };
    for (const auto [a, b, c] : mesh.triangles.host().subspan(begin, end - begin)) {
      // A dropped piece's places are all alike, so it has no rim.
      const std::uint32_t all_three = mark(a) ^ mark(b) ^ mark(c);
      for (const std::int32_t corner : {a, b, c}) add(corner, all_three ^ mark(corner));
    }
    std::ranges::for_each(recent, hand_in);
  });
  return all;
}

/// A triangle's edge, reversed.
struct Side {
  Edge edge;
  std::uint32_t triangle;

  auto operator<=>(const Side&) const = default;
};

using Triangles = std::vector<std::uint32_t>;

/// The triangles that touch a mesh's rim.
class Rim {
 public:
  Rim(const Mesh& mesh, const Kept& kept, int threads)
      : mesh_(mesh),
        threads_(threads),
        balances_(balances(mesh, kept, threads)),
        sides_(stretches_in(mesh.vertices.size())) {
    const auto near_rim = [&](std::size_t index, std::vector<Side>& found) {
      const Triangle& corners = mesh.triangles.data()[index];
      if (!holds(corners[0]) && !holds(corners[1]) && !holds(corners[2])) return;
      for (int i = 0; i < 3; ++i)
        found.push_back({{corners[(i + 1) % 3], corners[i]}, static_cast<std::uint32_t>(index)});
    };
    for (const Side& side : gathered<Side>(threads, mesh.triangles.size(), near_rim))
      sides_[side.edge.first / kStretch].push_back(side);
    in_parallel(threads, sides_.size(), 1, [&](std::size_t i) { std::ranges::sort(sides_[i]); });
  }

  /// Those with no triangle beyond them, sorted.
  [[nodiscard]] std::vector<Side> open_sides() const {
    std::vector<std::vector<Side>> parts(sides_.size());
    in_parallel(threads_, sides_.size(), 1, [&](std::size_t i) {
      std::vector<Side> part;
      for (const Side& side : sides_[i]) {
        const auto [from, to] = side.edge;
        if (holds(from) && holds(to) && !triangle_with({to, from})) part.push_back(side);
      }
      parts[i] = std::move(part);
    });
    return concatenated(parts);
  }

  /// All that edges join to a triangle, or none if that is more than a flap.
  [[nodiscard]] Triangles flap_of(std::uint32_t triangle) const {
    Triangles flap{triangle};
    for (std::size_t done = 0; done < flap.size(); ++done) {
      const Triangle& corners = mesh_.triangles.data()[flap[done]];
      for (int i = 0; i < 3; ++i) {
        const Edge edge(corners[i], corners[(i + 1) % 3]);
        const std::optional<std::uint32_t> beyond = triangle_with(edge);
        if (!beyond && !(holds(edge.first) && holds(edge.second))) return {};
        if (beyond && std::ranges::count(flap, *beyond) == 0) flap.push_back(*beyond);
      }
      if (flap.size() > kMostFlapTriangles) return {};
    }
    return flap;
  }

  [[nodiscard]] std::span<const Side> sides_from(std::int32_t vertex) const {
    return std::ranges::equal_range(sides_[vertex / kStretch], vertex, {},
                                    [](const Side& side) { return side.edge.first; });
  }

 private:
  [[nodiscard]] bool holds(std::int32_t vertex) const { return balances_.data()[vertex] != 0; }

  [[nodiscard]] std::optional<std::uint32_t> triangle_with(const Edge& side) const {
    const std::vector<Side>& some = sides_[side.first / kStretch];
    const auto found = std::ranges::lower_bound(some, side, {}, &Side::edge);
    return found != some.end() && found->edge == side ? std::optional(found->triangle)
                                                      : std::nullopt;
  }

  const Mesh& mesh_;
  int threads_;
  Array<std::uint32_t> balances_;
  /// By the stretch of their first vertex, so that threads can sort them.
  std::vector<std::vector<Side>> sides_;
};

/// A small part, and what else meets at one of its corners.
struct Hinge {
  Triangles flap;
  /// A triangle of the other part, if that is small too.
  std::optional<std::uint32_t> other_flap;
};

std::vector<Hinge> hinges_of(const Rim& rim, std::span<const Side> open, int threads) {
  // Parts meet where the rim passes a vertex more than once.
  return gathered<Hinge>(threads, open.size(), [&](std::size_t i, std::vector<Hinge>& found) {
    for (std::size_t other = i + 1;
         other < open.size() && open[other].edge.first == open[i].edge.first; ++other) {
      const Triangles pair[] = {rim.flap_of(open[i].triangle), rim.flap_of(open[other].triangle)};
      for (const int own : {0, 1}) {
        if (pair[own].empty()) continue;
        const Triangles& rest = pair[1 - own];
        found.push_back({pair[own], rest.empty() ? std::nullopt : std::optional(rest.front())});
      }
    }
  });
}

}  // namespace

Trimmed trim_rim(const Mesh& mesh, const Kept& kept, int threads) {
  const Rim rim(mesh, kept, threads);
  const std::vector<Side> open = rim.open_sides();
  const std::vector<Hinge> hinges = hinges_of(rim, open, threads);

  // A flap may hang on another. A piece that is all flaps stays, since it is no crumb.
  std::vector<bool> is_in_flap(mesh.triangles.size());
  Triangles dropped;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const auto& [flap, other_flap] : hinges) {
      if (is_in_flap[flap.front()] || (other_flap && !is_in_flap[*other_flap])) continue;
      for (const std::uint32_t triangle : flap) is_in_flap[triangle] = true;
      dropped.insert(dropped.end(), flap.begin(), flap.end());
      has_grown = true;
    }
  }

  const auto is_gone = [&](const Side& side) -> bool { return is_in_flap[side.triangle]; };
  std::vector<bool> is_unused(mesh.vertices.size());
  for (const std::uint32_t triangle : dropped) {
    for (const std::int32_t corner : mesh.triangles.data()[triangle])
      is_unused[corner] = std::ranges::all_of(rim.sides_from(corner), is_gone);
  }
  std::vector<Edge> missing;
  for (const Side& side : open) {
    if (!is_gone(side)) missing.push_back(side.edge);
  }
  const auto stays = [&](std::size_t vertex) {
    return kept.places.data()[vertex] != Kept::kDropped && !is_unused[vertex];
  };
  return {kept_where(threads, is_unused.size(), stays), std::move(is_in_flap), std::move(missing)};
}

}  // namespace voxweld::model
