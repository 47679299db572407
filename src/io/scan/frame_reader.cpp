#include "io/scan/frame_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "io/pixel_value.hpp"
#include "io/scan/limits.hpp"
#include "io/scan/pcd.hpp"

namespace voxweld::scan_io {
namespace {

// Multiplies the weights, which start full. Takes the nearest pixel, since a mask may have the
// colour image's size.
void apply_levels(const Image& levels, int full_level, Size size, Image& weight) {
  std::array<std::uint8_t, 256> weight_of{};
  for (int level = 0; level < 256; ++level) {
    weight_of[level] = (255 * std::min(level, full_level) + full_level / 2) / full_level;
  }
  const Size source = levels.size();
  const bool is_first = weight.view().empty();
  auto* const weights = weight.reshape<std::uint8_t>(size);
  if (is_first) std::fill_n(weights, size.pixels(), 255);
  for (int y = 0; y < size.height; ++y) {
    const std::size_t source_y = (2 * y + 1) * source.height / (2 * size.height);
    const std::uint8_t* const row = levels.pixels<std::uint8_t>() + source_y * source.width;
    for (int x = 0; x < size.width; ++x) {
      std::uint8_t& own = weights[y * size.width + x];
      own = own * weight_of[row[(2 * x + 1) * source.width / (2 * size.width)]] / 255;
    }
  }
}

void align(const std::optional<DepthFit>& fit, Pixels& pixels) {
  if (!fit) throw Error("too few of COLMAP's points are in it to align its depth");
  const Size size = pixels.depth.size();
  auto* aligned = pixels.aligned_depth.reshape<float>(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const double raw = io::pixel_value(pixels.depth.view(), x, y);
      *aligned++ = raw > 0 && raw != 65535
                       ? static_cast<float>(std::max(fit->scale * raw + fit->shift, 0.0))
                       : 0;
    }
  }
}

void read_weights(const FrameReader& reader, std::size_t position, Pixels& pixels,
                  Scratch& scratch) {
  const auto apply = [&](const std::string& path, int full_level) {
    if (path.empty()) return;
    with_context(reader.relative(path), [&] {
      read_file(path, kMaxImageFileBytes, scratch.file);
      decode_levels(scratch.file, scratch.image);
    });
    apply_levels(scratch.image, full_level, pixels.depth.size(), pixels.weight);
  };
  apply(reader.listing.frames[position].weight, reader.listing.full_weight_level);
  if (reader.wants_masks) apply(reader.listing.frames[position].mask, 1);
}

Camera camera_of(const FrameReader& reader, std::size_t position, const Pixels& pixels) {
  if (pixels.fitted_intrinsics) return {*pixels.fitted_intrinsics, {}, {}};
  const Size size = pixels.depth.size();
  if (reader.listing.camera_varies) {
    Warnings already_given;
    return reader.listing.camera(position, size, already_given);
  }
  if (size != reader.camera.size) {
    throw Error(fmt::format("it is {}, but the scan's intrinsics are for {}", size.text(),
                            reader.camera.size.text()));
  }
  return reader.camera;
}

}  // namespace

std::string FrameReader::relative(const std::string& path) const {
  std::string text = path;
  if (text.starts_with(folder + '/')) text.erase(0, folder.size() + 1);
  return text;
}

void FrameReader::read_depth(std::size_t position, Pixels& pixels, Scratch& scratch) const {
  const std::string& path = listing.frames[position].depth;
  pixels.color.clear();
  pixels.weight.clear();
  pixels.fitted_intrinsics.reset();
  read_file(path, kMaxImageFileBytes, scratch.file);
  if (scratch.file.empty()) throw Error("the file is empty");
  if (has_suffix(path, ".pcd")) {
    decode_pcd(scratch.file, scratch.image, pixels.color, scratch.unpacked);
    depth_of_points(scratch.image, pixels.depth);
    if (!wants_color) pixels.color.clear();
    if (fits_intrinsics) pixels.fitted_intrinsics = fit_intrinsics(scratch.image);
  } else {
    decode_depth(scratch.file, allows_8_bit_depth, pixels.depth);
  }
}

void FrameReader::read_color(std::size_t position, Pixels& pixels, Scratch& scratch) const {
  const std::string& path = listing.frames[position].color;
  if (!wants_color || path.empty()) return;
  with_context(relative(path), [&] {
    read_file(path, kMaxImageFileBytes, scratch.file);
    decode_color(scratch.file, pixels.color);
    if (color_camera)
      rescaled(*color_camera, pixels.color.size());  // To refuse one that is turned.
  });
}

Frame FrameReader::frame_of(std::size_t position, Pixels& pixels, bool with_color) const {
  if (pixels.depth.view().type != depth_type) {
    throw Error("the scan mixes integer and float depth, so this frame's unit is unknown");
  }
  if (!fits.empty()) align(fits[position], pixels);
  const Camera own = camera_of(*this, position, pixels);
  // The survey has judged the camera, by what the files say of their image size.
  Frame frame{.depth = (fits.empty() ? pixels.depth : pixels.aligned_depth).view(),
              .intrinsics = own.intrinsics,
              .depth_scale = depth_scale,
              .weight = pixels.weight.view(),
              .cropped = true,
              .distortion = own.distortion};
  if (with_color) frame.color = pixels.color.view();
  if (color_camera && !frame.color.empty()) {
    frame.color_intrinsics = rescaled(*color_camera, pixels.color.size()).intrinsics;
    frame.color_distortion = color_camera->distortion;
    frame.depth_to_color = color_camera->from_depth;
  }
  try {
    PinholeFrame pinhole = rectify(frame);
    pixels.rectified = std::move(pinhole.pixels);
    return pinhole.frame;
  } catch (const std::invalid_argument& error) {
    throw Error(error.what());
  }
}

Frame FrameReader::read_geometry(std::size_t position, Pixels& pixels, Scratch& scratch) const {
  read_depth(position, pixels, scratch);
  read_weights(*this, position, pixels, scratch);
  return frame_of(position, pixels);
}

Frame FrameReader::read(std::size_t position, Pixels& pixels, Scratch& scratch,
                        Message& color_problem) const {
  read_depth(position, pixels, scratch);
  read_weights(*this, position, pixels, scratch);
  try {
    read_color(position, pixels, scratch);
  } catch (const Error& error) {
    color_problem = error.message();
  }
  return frame_of(position, pixels, color_problem.empty());
}

}  // namespace voxweld::scan_io
