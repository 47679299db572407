#include "fuzz/targets.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "fuzz/png_file.hpp"
#include "io/eval/ply_reader.hpp"
#include "io/eval/surface_error.hpp"
#include "io/scan/archives/archive.hpp"
#include "io/scan/camera_file.hpp"
#include "io/scan/colmap_model.hpp"
#include "io/scan/frame_lists.hpp"
#include "io/scan/json_files.hpp"
#include "io/scan/layouts/stray_scanner.hpp"
#include "io/scan/pcd.hpp"
#include "io/scan/pose_matching.hpp"

namespace voxweld::fuzz {
namespace {

using namespace scan_io;

void require(bool promise_holds) {
  if (!promise_holds) throw std::logic_error("a parser broke its promise");
}

template <class Parse>
int accepts(const Parse& parse) {
  try {
    parse();
    return 1;
  } catch (const Error&) {
    return 0;
  }
}

void require_in_range(const Pose& pose) {
  for (const double value : pose.matrix()) require(std::abs(value) <= 2 * kMaxCoordinateMetres);
}

void require_in_range(const Image& decoded) {
  require(!decoded.view().empty() && decoded.size().pixels() > 0 &&
          decoded.size().pixels() <= kMaxImagePixels);
}

// Checksums keep a mutated file from the filters, so the bytes also serve as a sound file's rows.
void decode_as_png_rows(std::string_view bytes) {
  if (bytes.empty()) return;
  for (const PngKind& kind : {kGrey16Png, kRgb8Png}) {
    const int width = 1 + static_cast<std::uint8_t>(bytes[0]) % 32;
    const std::size_t row_bytes = kind.row_bytes(width);
    const Size size{width, static_cast<int>(std::min<std::size_t>(bytes.size() / row_bytes, 32))};
    if (size.height == 0) continue;
    std::string rows(bytes.substr(0, size.height * row_bytes));
    for (std::size_t at = 0; at < rows.size(); at += row_bytes)
      rows[at] = static_cast<char>(static_cast<std::uint8_t>(rows[at]) % 5);
    require(kind.pixels(kind.file(size, idat_chunks(rows))) == kind.pixels_by_libpng(size, rows));
  }
}

void require_valid(const CameraFile& file) {
  for (const auto* cameras : {&file.depth, &file.color}) {
    for (const Camera& camera : *cameras) require(is_valid(camera.intrinsics));
  }
  require(file.depth_scale.value_or(1) > 0);
}

void match_to_frames(const PoseFile& file) {
  for (const Clock clock : {Clock::seconds, Clock::frame_numbers}) {
    Listing listing;
    listing.clock = clock;
    listing.frames = {{0, "a"}, {1, "b"}, {2, "c"}};
    accepts([&] {
      const PoseAt pose_at = match_poses(file, listing, false, listing.warnings);
      for (std::size_t i = 0; i < 3; ++i)
        accepts([&] { require_in_range(pose_at(i, {i == 1, true, true, i == 2})); });
    });
  }
}

void list_as_frames(const Paths& listed) {
  Paths paths;
  for (const std::string& name : listed) paths.push_back("scan/" + name);
  std::sort(paths.begin(), paths.end(), natural_less);
  Listing listing;
  const Sequence sequence(paths, listing.warnings);
  require(std::is_sorted(sequence.stamps().begin(), sequence.stamps().end()));
  listing.set_depth(sequence, {0, 1, 2});
  listing.set_color(sequence);
}

}  // namespace

int text(std::string_view bytes) {
  return accepts([&] { match_to_frames(parse_pose_file(bytes)); }) +
         accepts([&] { require_in_range(pose_from_numbers(parse_table(bytes).numbers())); }) +
         accepts(
             [&] { require(is_valid(intrinsics_from_numbers(parse_table(bytes).numbers()))); }) +
         accepts([&] { list_as_frames(parse_image_list(bytes).paths); }) +
         accepts([&] { parse_associations(bytes); }) +
         accepts([&] { require(!parse_odometry(bytes).rows.empty()); }) +
         accepts([&] { require_valid(parse_camera_file(bytes, "camera.txt")); });
}

int json(std::string_view bytes) {
  const int cameras = accepts([&] { require_valid(parse_camera_file(bytes, "a.json")); });
  return cameras + accepts([&] {
           for (const TransformsFrame& frame : parse_transforms(bytes)) {
             accepts([&] { require_in_range(pose_from_numbers(frame.matrix)); });
           }
         });
}

int image(std::string_view bytes) {
  decode_as_png_rows(bytes);
  const auto decodes = [&](const auto& decode) {
    return accepts([&] {
      Image decoded;
      decode(bytes, decoded);
      require_in_range(decoded);
    });
  };
  return accepts([&] { decode_npy_rows(bytes); }) + decodes(decode_color) + decodes(decode_levels) +
         decodes([](std::string_view file, Image& depth) { decode_depth(file, true, depth); });
}

int yaml(std::string_view bytes) {
  return accepts([&] { require_valid(parse_camera_file(bytes, "a.yaml")); });
}

int colmap(std::string_view bytes) {
  int accepted = 0;
  for (const bool is_binary : {false, true}) {
    accepted += accepts([&] {
      for (const auto& [id, camera] : parse_colmap_cameras(bytes, is_binary))
        require(is_valid(camera.intrinsics));
    });
    accepted += accepts([&] {
      for (const ColmapImage& image : parse_colmap_images(bytes, is_binary))
        require_in_range(image.pose.pose.value_or(Pose()));
    });
    accepted += accepts([&] {
      if (parse_colmap_points(bytes, is_binary).empty()) throw Error("it has no points");
    });
  }
  return accepted;
}

int sens(std::string_view bytes) {
  return accepts([&] {
    const std::unique_ptr<Archive> archive = open_sens_in_memory(bytes);
    std::string entry;
    for (const std::string& name : archive->names)
      accepts([&] { archive->read(name, kMaxImageFileBytes, entry); });
  });
}

int pcd(std::string_view bytes) {
  return accepts([&] {
    Image points;
    Image color;
    Image depth;
    std::string scratch;
    decode_pcd(bytes, points, color, scratch);
    depth_of_points(points, depth);
    require_in_range(depth);
    require(color.view().empty() || color.size() == depth.size());
    const std::optional<Intrinsics> fitted = fit_intrinsics(points);
    require(!fitted || is_valid(*fitted));
  });
}

int ply(std::string_view bytes) {
  return accepts([&] {
    const eval::Surface surface = eval::parse_ply(bytes);
    require(!surface.vertices.empty());
    for (const eval::Corners& corners : surface.triangles) {
      require(std::ranges::max(corners) < surface.vertices.size());
    }
    // A surface's own samples lie on it.
    require(eval::distances_to(surface, eval::sample_surface(surface, 16), 0.1).share_within == 1);
  });
}

}  // namespace voxweld::fuzz
