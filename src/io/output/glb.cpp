#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <numbers>
#include <stdexcept>
#include <string>

#include "io/output/surface_formats.hpp"

// Binary glTF 2.0: a header, a JSON chunk, and a chunk with one array after another.
namespace voxweld::io {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::uint32_t kVersion = 2;
constexpr std::size_t kHeaderBytes = 12;
constexpr std::size_t kChunkHeaderBytes = 8;
// OpenGL's constants, which glTF uses.
constexpr int kUnsignedInt = 5125;
constexpr int kFloat = 5126;
constexpr int kVertexBuffer = 34962;
constexpr int kIndexBuffer = 34963;
constexpr int kLinear = 9729;
constexpr int kClampToEdge = 33071;

std::size_t padded(std::size_t bytes) { return (bytes + 3) / 4 * 4; }

Json list_of(Json one) { return Json::array({std::move(one)}); }

/// The JSON, and the arrays that it describes.
struct Document {
  Json json = {{"asset", {{"version", "2.0"}, {"generator", "voxweld"}}}, {"scene", 0}};
  std::vector<std::span<const std::byte>> arrays;
  std::size_t bytes = 0;

  /// Returns the view's index.
  std::size_t add_view(std::span<const std::byte> array) {
    json["bufferViews"].push_back(
        {{"buffer", 0}, {"byteOffset", bytes}, {"byteLength", array.size()}});
    bytes += padded(array.size());
    arrays.push_back(array);
    return arrays.size() - 1;
  }

  /// Returns the accessor's index, which is its view's.
  std::size_t add_accessor(std::span<const std::byte> array, int component, std::size_t width) {
    const std::size_t view = add_view(array);
    json["bufferViews"][view]["target"] = width == 1 ? kIndexBuffer : kVertexBuffer;
    json["accessors"].push_back({{"bufferView", view},
                                 {"componentType", component},
                                 {"type", width == 1 ? "SCALAR" : "VEC" + std::to_string(width)},
                                 {"count", array.size() / 4 / width}});
    return view;
  }

  template <std::size_t kWidth>
  std::size_t add_vectors(std::span<const std::array<float, kWidth>> vectors) {
    return add_accessor(std::as_bytes(vectors), kFloat, kWidth);
  }
};

Json bounds_of(std::span<const Point> points) {
  Point low = points[0];
  Point high = low;
  for (const Point& point : points) {
    for (int axis = 0; axis < 3; ++axis) {
      if (!std::isfinite(point[axis])) {
        throw std::invalid_argument("GLB cannot hold a vertex that is not finite");
      }
      low[axis] = std::min(low[axis], point[axis]);
      high[axis] = std::max(high[axis], point[axis]);
    }
  }
  return {{"min", low}, {"max", high}};
}

// glTF's vertex colours are linear, while a camera's are sRGB.
std::vector<Point> linear_colors(std::span<const Color> colors) {
  std::array<float, 256> linear{};
  for (int level = 0; level < 256; ++level) {
    const double value = level / 255.0;
    linear[level] = value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
  }
  std::vector<Point> all;
  all.reserve(colors.size());
  for (const auto& [red, green, blue] : colors)
    all.push_back({linear[red], linear[green], linear[blue]});
  return all;
}

/// glTF has one index for a corner, so a vertex is repeated for each of its texture coordinates.
std::vector<Point> at_each_coordinate(std::span<const Point> values, const Surface& mesh) {
  std::vector<Point> repeated(values.empty() ? 0 : mesh.texture.coordinates.size());
  for (std::size_t face = 0; face < mesh.triangles.size() && !values.empty(); ++face) {
    for (int i = 0; i < 3; ++i)
      repeated[mesh.texture.triangles.data()[face][i]] = values[mesh.triangles[face][i]];
  }
  return repeated;
}

Json node_of(const Surface& mesh) {
  Json node = {{"mesh", 0}};
  if (!mesh.upright) return node;
  // glTF's y is up.
  const Pose pose = Pose::from_rotation_vector({}, {-std::numbers::pi / 2, 0, 0}) * *mesh.upright;
  node["rotation"] = pose.quaternion();
  for (const double metres : pose.translation())
    node["translation"].push_back(metres * mesh.units_per_metre);
  return node;
}

/// The mesh's points and normals are those that its texture's triangles index, if it has any.
void describe(const Surface& mesh, std::span<const Point> colors, Document& document) {
  const Texture& texture = mesh.texture;
  Json& json = document.json;
  Json attributes = {{"POSITION", document.add_vectors(mesh.points)}};
  json["accessors"][0].update(bounds_of(mesh.points));
  if (!mesh.normals.empty()) attributes["NORMAL"] = document.add_vectors(mesh.normals);
  if (!colors.empty()) attributes["COLOR_0"] = document.add_vectors(colors);
  if (!texture.empty())
    attributes["TEXCOORD_0"] = document.add_vectors<2>(texture.coordinates.host());
  const std::size_t indices = document.add_accessor(std::as_bytes(mesh.triangles), kUnsignedInt, 1);

  Json matte = {{"metallicFactor", 0}, {"roughnessFactor", 1}};
  if (!texture.empty()) {
    matte["baseColorTexture"] = {{"index", 0}};
    json["textures"] = list_of({{"source", 0}, {"sampler", 0}});
    // Mipmaps would mix the charts.
    json["samplers"] = list_of({{"magFilter", kLinear},
                                {"minFilter", kLinear},
                                {"wrapS", kClampToEdge},
                                {"wrapT", kClampToEdge}});
    const std::size_t view = document.add_view(std::as_bytes(texture.jpeg.host()));
    json["images"] = list_of({{"bufferView", view}, {"mimeType", "image/jpeg"}});
  }
  json["materials"] = list_of({{"name", "scan"}, {"pbrMetallicRoughness", matte}});
  const Json primitive = {
      {"attributes", attributes}, {"indices", indices}, {"material", 0}, {"mode", 4}};
  json["meshes"] = list_of({{"primitives", list_of(primitive)}});
  json["nodes"] = list_of(node_of(mesh));
  json["scenes"][0]["nodes"] = list_of(0);
  json["buffers"] = list_of({{"byteLength", document.bytes}});
}

void write_document(BulkWriter& out, const Surface& mesh) {
  Document document;
  document.json["scenes"] = list_of(Json::object());
  const std::vector<Point> colors = linear_colors(mesh.colors);
  // glTF allows no empty array, so an empty mesh is an empty scene.
  if (!mesh.triangles.empty()) describe(mesh, colors, document);
  std::string json = document.json.dump();
  json.resize(padded(json.size()), ' ');
  const std::size_t total = kHeaderBytes + kChunkHeaderBytes + json.size() +
                            (document.bytes > 0 ? kChunkHeaderBytes + document.bytes : 0);
  if (total > std::numeric_limits<std::uint32_t>::max()) {
    throw std::invalid_argument("the mesh passes GLB's limit of 4 GiB; save it as PLY");
  }
  out.put_text("glTF");
  out.put(kVersion, static_cast<std::uint32_t>(total), static_cast<std::uint32_t>(json.size()));
  out.put_text("JSON");
  out.put_text(json);
  if (document.bytes == 0) return;

  out.put(static_cast<std::uint32_t>(document.bytes), std::array<char, 4>{"BIN"});
  for (const std::span<const std::byte> array : document.arrays) {
    out.put_all(array);
    out.put_text(std::string(padded(array.size()) - array.size(), '\0'));
  }
}

}  // namespace

void write_glb(BulkWriter& out, const Surface& mesh) {
  if (mesh.texture.empty()) return write_document(out, mesh);
  const std::vector<Point> points = at_each_coordinate(mesh.points, mesh);
  const std::vector<Point> normals = at_each_coordinate(mesh.normals, mesh);
  write_document(out, {points,
                       normals,
                       {},
                       mesh.texture.triangles.host(),
                       mesh.texture,
                       mesh.upright,
                       mesh.units_per_metre});
}

}  // namespace voxweld::io
