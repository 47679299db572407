#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <stdexcept>

#include "io/output/surface_formats.hpp"

namespace voxweld::io {
namespace {

Point face_normal(const Point& a, const Point& b, const Point& c) {
  const std::array<double, 3> u{b[0] - a[0], b[1] - a[1], b[2] - a[2]};
  const std::array<double, 3> v{c[0] - a[0], c[1] - a[1], c[2] - a[2]};
  const double x = u[1] * v[2] - u[2] * v[1];
  const double y = u[2] * v[0] - u[0] * v[2];
  const double z = u[0] * v[1] - u[1] * v[0];
  const double length = std::sqrt(x * x + y * y + z * z);
  if (length == 0) return {};
  return {static_cast<float>(x / length), static_cast<float>(y / length),
          static_cast<float>(z / length)};
}

}  // namespace

void write_stl(BulkWriter& out, const Surface& mesh) {
  if (mesh.triangles.size() > std::numeric_limits<std::uint32_t>::max()) {
    throw std::invalid_argument("the mesh has more triangles than STL can hold; save it as PLY");
  }
  // It must not begin with "solid", which marks the text form.
  std::array<char, 80> header{};
  fmt::format_to_n(header.data(), header.size(), "voxweld mesh, units to a metre: {:g}",
                   mesh.units_per_metre);
  out.put(header, static_cast<std::uint32_t>(mesh.triangles.size()));
  for (const Triangle& triangle : mesh.triangles) {
    const Point& a = mesh.points[triangle[0]];
    const Point& b = mesh.points[triangle[1]];
    const Point& c = mesh.points[triangle[2]];
    out.put(face_normal(a, b, c), a, b, c, std::uint16_t{0});
  }
}

}  // namespace voxweld::io
