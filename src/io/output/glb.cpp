#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include "io/output/surface_formats.hpp"

// Binary glTF 2.0: a header, a JSON chunk, and a chunk with one array after another.
namespace voxweld::io {
namespace {

constexpr std::uint32_t kVersion = 2;
constexpr std::size_t kHeaderBytes = 12;
constexpr std::size_t kChunkHeaderBytes = 8;
constexpr std::string_view kAsset = R"("asset":{"version":"2.0","generator":"voxweld"})";

// The JSON that describes the binary chunk's arrays.
struct Arrays {
  std::vector<std::string> views;
  std::vector<std::string> accessors;
  std::size_t bytes = 0;

  // Each returns the new accessor's index.
  std::size_t add_vectors(std::size_t count, std::string_view bounds = "") {
    return add(count * sizeof(Point), 34962,
               fmt::format(R"("componentType":5126,"type":"VEC3","count":{}{})", count, bounds));
  }

  std::size_t add_indices(std::size_t triangles) {
    return add(triangles * sizeof(Triangle), 34963,
               fmt::format(R"("componentType":5125,"type":"SCALAR","count":{})", 3 * triangles));
  }

 private:
  std::size_t add(std::size_t length, int target, std::string_view elements) {
    const std::size_t index = views.size();
    views.push_back(fmt::format(R"({{"buffer":0,"byteOffset":{},"byteLength":{},"target":{}}})",
                                bytes, length, target));
    accessors.push_back(fmt::format(R"({{"bufferView":{},{}}})", index, elements));
    bytes += length;
    return index;
  }
};

std::string bounds_of(std::span<const Point> points) {
  std::array<double, 3> low{points[0][0], points[0][1], points[0][2]};
  std::array<double, 3> high = low;
  for (const Point& point : points) {
    for (int axis = 0; axis < 3; ++axis) {
      if (!std::isfinite(point[axis])) {
        throw std::invalid_argument("GLB cannot hold a vertex that is not finite");
      }
      low[axis] = std::min<double>(low[axis], point[axis]);
      high[axis] = std::max<double>(high[axis], point[axis]);
    }
  }
  return fmt::format(R"(,"min":[{}],"max":[{}])", fmt::join(low, ","), fmt::join(high, ","));
}

std::string describe(const Surface& mesh, Arrays& arrays) {
  // glTF allows no empty array, so an empty mesh is an empty scene.
  if (mesh.triangles.empty()) return fmt::format(R"({{{},"scene":0,"scenes":[{{}}]}})", kAsset);
  const std::size_t count = mesh.points.size();
  std::string attributes =
      fmt::format(R"("POSITION":{})", arrays.add_vectors(count, bounds_of(mesh.points)));
  if (!mesh.normals.empty())
    attributes += fmt::format(R"(,"NORMAL":{})", arrays.add_vectors(count));
  if (!mesh.colors.empty())
    attributes += fmt::format(R"(,"COLOR_0":{})", arrays.add_vectors(count));
  const std::size_t indices = arrays.add_indices(mesh.triangles.size());
  return fmt::format(
      R"({{{},"scene":0,"scenes":[{{"nodes":[0]}}],"nodes":[{{"mesh":0}}],)"
      R"("meshes":[{{"primitives":[{{"attributes":{{{}}},"indices":{},"mode":4}}]}}],)"
      R"("accessors":[{}],"bufferViews":[{}],"buffers":[{{"byteLength":{}}}]}})",
      kAsset, attributes, indices, fmt::join(arrays.accessors, ","), fmt::join(arrays.views, ","),
      arrays.bytes);
}

// glTF's vertex colours are linear, while a camera's are sRGB.
void write_linear(BulkWriter& out, std::span<const Color> colors) {
  std::array<float, 256> linear{};
  for (int level = 0; level < 256; ++level) {
    const double value = level / 255.0;
    linear[level] = value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
  }
  for (const auto& [red, green, blue] : colors) out.put(linear[red], linear[green], linear[blue]);
}

}  // namespace

void write_glb(BulkWriter& out, const Surface& mesh) {
  Arrays arrays;
  std::string json = describe(mesh, arrays);
  json.resize((json.size() + 3) / 4 * 4, ' ');
  const std::size_t total = kHeaderBytes + kChunkHeaderBytes + json.size() +
                            (arrays.bytes > 0 ? kChunkHeaderBytes + arrays.bytes : 0);
  if (total > std::numeric_limits<std::uint32_t>::max()) {
    throw std::invalid_argument("the mesh passes GLB's limit of 4 GiB; save it as PLY");
  }
  out.put_text("glTF");
  out.put(kVersion, static_cast<std::uint32_t>(total), static_cast<std::uint32_t>(json.size()));
  out.put_text("JSON");
  out.put_text(json);
  if (arrays.bytes == 0) return;

  out.put(static_cast<std::uint32_t>(arrays.bytes), std::array<char, 4>{"BIN"});
  out.put_all(mesh.points);
  out.put_all(mesh.normals);
  write_linear(out, mesh.colors);
  out.put_all(mesh.triangles);
}

}  // namespace voxweld::io
