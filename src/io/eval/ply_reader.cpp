#include "io/eval/ply_reader.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <span>

#include "io/eval/ply_values.hpp"
#include "io/eval/polygon.hpp"
#include "io/scan/files.hpp"

namespace voxweld::eval {
namespace {

enum class Role { x, y, z, corners, none };

// As the file has them. Faces may come before their vertices.
struct Content {
  std::vector<Position> vertices;
  std::vector<std::uint32_t> corners;
  std::vector<std::uint8_t> corner_counts;
};

std::vector<Role> roles_in(const PlyElement& element) {
  std::vector<Role> roles(element.properties.size(), Role::none);
  const auto assign = [&](Role role, scan_io::Names names) {
    const auto found = std::ranges::find_if(element.properties, [&](const PlyProperty& property) {
      return std::ranges::count(names, property.name) > 0 &&
             property.length_type.has_value() == (role == Role::corners);
    });
    if (found == element.properties.end()) {
      throw Error(fmt::format("its {} element has no property {}", element.name, *names.begin()));
    }
    roles[found - element.properties.begin()] = role;
  };
  if (element.name == "vertex") {
    assign(Role::x, {"x"});
    assign(Role::y, {"y"});
    assign(Role::z, {"z"});
  } else if (element.name == "face") {
    assign(Role::corners, {"vertex_indices", "vertex_index"});
  } else if (element.name == "tristrips") {
    throw Error("it holds triangle strips; save it with faces");
  }
  return roles;
}

std::size_t whole_number(double value, std::size_t most, std::string_view what) {
  if (!(value >= 0 && value <= static_cast<double>(most) && value == std::floor(value))) {
    throw Error(fmt::format("{} is {}; it must be a whole number up to {}", what, value, most));
  }
  return static_cast<std::size_t>(value);
}

template <class Values>
void read_record(Values& values, const PlyElement& element, std::span<const Role> roles,
                 Content& content) {
  std::array<double, 3> position{};
  bool is_vertex = false;
  values.begin_record();
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const PlyProperty& property = element.properties[i];
    if (roles[i] == Role::corners) {
      const std::size_t count =
          whole_number(values.next(*property.length_type), kMaxPolygonCorners, "its corner count");
      content.corner_counts.push_back(static_cast<std::uint8_t>(count));
      for (std::size_t k = 0; k < count; ++k) {
        content.corners.push_back(
            whole_number(values.next(property.type), kMaxPlyRecords, "a vertex index"));
      }
    } else if (roles[i] != Role::none) {
      position[static_cast<std::size_t>(roles[i])] = values.next(property.type);
      is_vertex = true;
    } else if (property.length_type) {
      const std::size_t count =
          whole_number(values.next(*property.length_type), kMaxPlyRecords, "a list's length");
      for (std::size_t k = 0; k < count; ++k) values.skip(property.type);
    } else {
      values.skip(property.type);
    }
  }
  values.end_record();
  if (is_vertex) content.vertices.push_back({position[0], position[1], position[2]});
}

// Memory grows with the records that are there, whatever the header claims.
template <class Values>
Content read_content(Values values, const PlyHeader& header) {
  Content content;
  for (const PlyElement& element : header.elements) {
    if (element.count == 0) continue;
    const std::vector<Role> roles = roles_in(element);
    for (std::size_t i = 0; i < element.count && !roles.empty(); ++i) {
      try {
        read_record(values, element, roles, content);
      } catch (const Error& error) {
        throw Error(compose("{} {} of {}: {}", scan_io::quote(element.name), i + 1, element.count,
                            error.message()));
      }
    }
  }
  if (values.rest().find_first_not_of(" \t\r\n") != std::string_view::npos) {
    throw Error("it holds more data than its header lists");
  }
  return content;
}

bool is_finite(const Position& p) {
  return std::isfinite(p.x) && std::isfinite(p.y) && std::isfinite(p.z);
}

void require_in_range(const std::vector<Position>& vertices) {
  for (const Position& p : vertices) {
    const double farthest = std::max({std::abs(p.x), std::abs(p.y), std::abs(p.z)});
    if (is_finite(p) && farthest > scan_io::kMaxCoordinateMetres) {
      throw Error(fmt::format("a vertex lies {:g} m from the origin; the limit is {:g} m", farthest,
                              scan_io::kMaxCoordinateMetres));
    }
  }
}

Surface surface_of(Content content) {
  Surface surface{std::move(content.vertices), {}};
  require_in_range(surface.vertices);
  for (const std::uint32_t corner : content.corners) {
    if (corner >= surface.vertices.size()) {
      throw Error(fmt::format("a face uses the vertex index {}, but there are {} vertices", corner,
                              surface.vertices.size()));
    }
    if (!is_finite(surface.vertices[corner])) {
      throw Error(fmt::format("a face uses the vertex at index {}, which is not finite", corner));
    }
  }
  surface.triangles.reserve(content.corner_counts.size());
  std::span<const std::uint32_t> rest = content.corners;
  for (const std::size_t count : content.corner_counts) {
    add_polygon(rest.first(count), surface);
    rest = rest.subspan(count);
    if (surface.triangles.size() > kMaxPlyRecords) {
      throw Error(fmt::format("its faces make over {} triangles, the limit", kMaxPlyRecords));
    }
  }
  if (surface.is_cloud()) {
    if (!content.corner_counts.empty()) throw Error("none of its faces has three corners");
    // An organised cloud keeps a place for each pixel without a reading.
    std::erase_if(surface.vertices, [](const Position& p) { return !is_finite(p); });
    if (surface.vertices.empty()) throw Error("it holds no points");
  }
  return surface;
}

}  // namespace

Surface parse_ply(std::string_view bytes) {
  const PlyHeader header = parse_ply_header(bytes);
  const std::string_view body = bytes.substr(header.bytes);
  if (header.format == PlyFormat::ascii) {
    return surface_of(read_content(TextValues(body, header.lines), header));
  }
  return surface_of(
      read_content(BinaryValues(body, header.format == PlyFormat::big_endian), header));
}

Surface read_ply(const std::string& path) {
  return scan_io::with_context(path, [&] {
    // A large file with a bad header is refused before it is read.
    std::string bytes(kMaxPlyHeaderBytes, '\0');
    if (std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
      parse_ply_header(bytes);
    }
    scan_io::read_file(path, kMaxPlyFileBytes, bytes);
    return parse_ply(bytes);
  });
}

}  // namespace voxweld::eval
