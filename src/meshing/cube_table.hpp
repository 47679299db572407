// Marching cubes' triangles for each pattern of corners, worked out at compile time.
#pragma once

#include <cstdint>

namespace voxweld {

/// Edge `8 axis + corner` leaves that corner (bit 0 is x, 1 is y, 2 is z) along that axis.
struct alignas(16) CubeCase {
  std::uint8_t triangles;
  std::uint8_t edges[15];
};

/// Indexed by the corners that lie inside the surface.
struct CubeTable {
  CubeCase cases[256];
};

namespace cube_detail {

constexpr int edge_between(int corner, int neighbour) {
  return 8 * ((corner ^ neighbour) >> 1) + (corner & neighbour);
}

constexpr bool share_face(int edge, int other) {
  for (int axis = 0; axis < 3; ++axis) {
    if (axis != edge / 8 && axis != other / 8 && ((edge ^ other) >> axis & 1) == 0) return true;
  }
  return false;
}

/// Sets next[edge] to the edge at which the surface's outline goes on. A face with two inside
/// corners on a diagonal cuts off each alone; both of its cubes agree on that, so no crack opens.
constexpr void link_outlines(int inside, int (&next)[24]) {
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2;
    const int base = face % 2 << axis;
    const int u = 1 << (axis + 2 - face % 2) % 3;
    const int v = 1 << (axis + 1 + face % 2) % 3;
    const int ring[4] = {base, base | u, base | u | v, base | v};  // Anticlockwise from outside.
    const auto is_inside = [&](int i) { return (inside >> ring[i % 4] & 1) != 0; };
    for (int from = 0; from < 4; ++from) {
      if (is_inside(from) || !is_inside(from + 1)) continue;
      int to = from + 1;
      while (is_inside(to + 1)) ++to;
      next[edge_between(ring[from], ring[(from + 1) % 4])] =
          edge_between(ring[to % 4], ring[(to + 1) % 4]);
    }
  }
}

/// Fans a loop out from a vertex none of whose diagonals lies in a face. The next cube could draw
/// such a diagonal too, and four triangles would then meet at it.
constexpr void add_fan(const int* loop, int length, CubeCase& out) {
  for (int apex = 0; apex < length; ++apex) {
    bool clear = true;
    for (int i = 2; i < length - 1; ++i)
      clear &= !share_face(loop[apex], loop[(apex + i) % length]);
    if (!clear) continue;
    for (int i = 1; i < length - 1; ++i, ++out.triangles) {
      const int corners[3] = {apex, apex + i, apex + i + 1};
      for (int k = 0; k < 3; ++k) {
        out.edges[3 * out.triangles + k] = static_cast<std::uint8_t>(loop[corners[k] % length]);
      }
    }
    return;
  }
  throw "a loop has no clear fan";  // Stops compilation.
}

}  // namespace cube_detail

consteval CubeTable make_cube_table() {
  CubeTable table{};
  for (int inside = 0; inside < 256; ++inside) {
    int next[24];
    for (int& edge : next) edge = -1;
    cube_detail::link_outlines(inside, next);
    for (int start = 0; start < 24; ++start) {
      int loop[12]{};
      int length = 0;
      for (int edge = start; next[edge] >= 0; ++length) {
        loop[length] = edge;
        edge = next[edge];
        next[loop[length]] = -1;
      }
      if (length > 0) cube_detail::add_fan(loop, length, table.cases[inside]);
    }
  }
  return table;
}

}  // namespace voxweld
