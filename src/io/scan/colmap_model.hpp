#pragma once

#include <cstdint>
#include <map>

#include "io/scan/listing.hpp"
#include "io/scan/pose_file.hpp"

// COLMAP's sparse model, as text or binary.
namespace voxweld::scan_io {

struct ColmapImage {
  std::int64_t id = 0;
  std::int64_t camera = 0;
  std::string name;
  /// World-to-camera.
  PoseRow pose;
};

/// By their ids, with the centre of the top-left pixel at (0, 0).
std::map<std::int64_t, Camera> parse_colmap_cameras(std::string_view bytes, bool is_binary);
std::vector<ColmapImage> parse_colmap_images(std::string_view bytes, bool is_binary);
/// By the ids of the images that show them.
std::map<std::int64_t, Landmarks> parse_colmap_points(std::string_view bytes, bool is_binary);

/// With one of those three. Its lines are longer than a table's may be.
template <class Parse>
auto parse_colmap_file(const std::string& path, const Parse& parse) {
  return with_context(path, [&] {
    std::string bytes;
    read_file(path, kMaxColmapBytes, bytes);
    return parse(bytes, has_suffix(path, ".bin"));
  });
}

/// For each frame, the image that has the name of its colour or its depth, if any has.
std::vector<std::optional<ColmapImage>> images_of(const Listing& listing, const std::string& path);
/// From images.txt or images.bin.
Poses read_colmap_poses(const std::string& path, const Listing& listing);

}  // namespace voxweld::scan_io
