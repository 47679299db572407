#include <fmt/core.h>

#include <string>

#include "io/output/surface_formats.hpp"

namespace voxweld::io {

void write_pcd(BulkWriter& out, const Surface& cloud) {
  std::string names = " x y z";
  if (!cloud.normals.empty()) names += " normal_x normal_y normal_z";
  if (!cloud.colors.empty()) names += " rgb";
  const auto for_each_field = [&names](char value) {
    std::string row;
    for (const char letter : names) {
      if (letter == ' ') row += {' ', value};
    }
    return row;
  };
  std::string sizes = for_each_field('4');
  if (cloud.has_origin()) sizes.replace(0, 6, " 8 8 8");
  out.put_text(
      fmt::format("VERSION 0.7\nFIELDS{0}\nSIZE{1}\nTYPE{2}\nCOUNT{3}\nWIDTH {4}\nHEIGHT 1\n"
                  "VIEWPOINT 0 0 0 1 0 0 0\nPOINTS {4}\nDATA binary\n",
                  names, sizes, for_each_field('F'), for_each_field('1'), cloud.points.size()));
  for (std::size_t i = 0; i < cloud.points.size(); ++i) {
    cloud.put_position(out, i);
    if (!cloud.normals.empty()) out.put(cloud.normals[i]);
    if (cloud.colors.empty()) continue;
    // PCL keeps 0x00RRGGBB in the bits of a float.
    const auto [red, green, blue] = cloud.colors[i];
    out.put(blue, green, red, std::uint8_t{0});
  }
}

}  // namespace voxweld::io
