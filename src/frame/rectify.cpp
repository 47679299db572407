// Redraws a frame as a pinhole camera would have taken it, so that no later stage knows of lenses.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "frame/checked_frame.hpp"
#include "frame/ingest.hpp"
#include "frame/lens.hpp"

namespace voxweld {
namespace {

// Neighbouring depths within this ratio are one surface, and may be blended.
constexpr float kSurfaceRatio = 1.04F;

struct Pixels {
  std::vector<float> depth;
  std::vector<std::uint8_t> weight;
  std::vector<std::uint8_t> color;
};

/// The four pixels round a place in an image.
struct Neighbours {
  Neighbours(const ImageView& image, float u, float v) {
    u = std::clamp(u, 0.0F, static_cast<float>(image.width - 1));
    v = std::clamp(v, 0.0F, static_cast<float>(image.height - 1));
    x = {static_cast<int>(u), std::min(static_cast<int>(u) + 1, image.width - 1)};
    y = {static_cast<int>(v), std::min(static_cast<int>(v) + 1, image.height - 1)};
    right = u - static_cast<float>(x[0]);
    down = v - static_cast<float>(y[0]);
  }

  template <class Read>
  [[nodiscard]] std::array<float, 4> read(const Read& at) const {
    return {at(x[0], y[0]), at(x[1], y[0]), at(x[0], y[1]), at(x[1], y[1])};
  }
  [[nodiscard]] float blend(const std::array<float, 4>& v) const {
    return (v[0] + right * (v[1] - v[0])) * (1 - down) + (v[2] + right * (v[3] - v[2])) * down;
  }
  [[nodiscard]] int nearest() const { return (right > 0.5F ? 1 : 0) + (down > 0.5F ? 2 : 0); }

  std::array<int, 2> x, y;
  float right, down;
};

float depth_at(const ImageView& depth, const Neighbours& round) {
  const std::array<float, 4> inverse = round.read([&](int x, int y) {
    const float raw = read_element(depth, x, y);
    return raw > 0 && raw != 65535 ? 1 / raw : 0;
  });
  const float nearest = inverse[round.nearest()];
  if (nearest == 0) return 0;
  // A plane's inverse depth is linear in a pinhole's image, and nearly so in a small part of any.
  const auto [low, high] = std::ranges::minmax(inverse);
  return 1 / (high < kSurfaceRatio * low ? round.blend(inverse) : nearest);
}

void redraw_depth(const Frame& from, const Lens& lens, Frame& to, Pixels& pixels) {
  const PinholeView view = lens.widest_view();
  const std::size_t count = static_cast<std::size_t>(view.width) * view.height;
  pixels.depth.resize(count);
  pixels.weight.resize(count);
  lens.for_each_source(view, [&](std::size_t i, float u, float v) {
    const Neighbours round(from.depth, u, v);
    const int x = round.x[round.nearest() % 2];
    const int y = round.y[round.nearest() / 2];
    pixels.depth[i] = depth_at(from.depth, round);
    pixels.weight[i] = from.weight.empty() ? 255 : read_fraction(from.weight, x, y, 0, 255);
  });
  to.depth = {pixels.depth.data(), view.width, view.height};
  to.depth_scale = from.depth_scale.value_or(from.depth.type == PixelType::uint16 ? 1000 : 1);
  // It also tells a keyframe where the colour image ends.
  to.weight = {pixels.weight.data(), view.width, view.height};
  to.intrinsics = view.intrinsics;
}

ImageView redrawn_color(const ImageView& color, const Lens& lens, const PinholeView& view,
                        Pixels& pixels) {
  pixels.color.resize(std::size_t{3} * view.width * view.height);
  const float to_levels = color.type == PixelType::uint8 ? 1 : 255;
  lens.for_each_source(view, [&](std::size_t i, float u, float v) {
    const Neighbours round(color, u, v);
    for (int channel = 0; channel < 3; ++channel) {
      const int stored = color.channels == 1 ? 0 : channel;
      const float level =
          round.blend(round.read([&](int x, int y) { return read_element(color, x, y, stored); }));
      pixels.color[3 * i + channel] = floor_to_int(clamped(level * to_levels, 0.0F, 255.0F) + 0.5F);
    }
  });
  return {pixels.color.data(), view.width, view.height, 3};
}

void redraw_color(const Frame& from, const Distortion& distortion, Frame& to, Pixels& pixels) {
  const ImageView& color = from.color;
  const double x_factor = static_cast<double>(color.width) / from.depth.width;
  const double y_factor = static_cast<double>(color.height) / from.depth.height;
  to.color_intrinsics = from.color_intrinsics.value_or(from.intrinsics.scaled(x_factor, y_factor));
  if (distortion == Distortion()) return;
  const Lens lens("color_distortion", distortion,
                  {*to.color_intrinsics, color.width, color.height});
  PinholeView view;
  if (!from.color_intrinsics && distortion == from.distortion) {
    view = PinholeView{to.intrinsics, to.depth.width, to.depth.height}.scaled(x_factor, y_factor);
    to.color_intrinsics.reset();
  } else {
    view = lens.full_view();
    to.color_intrinsics = view.intrinsics;
  }
  to.color = redrawn_color(color, lens, view, pixels);
}

}  // namespace

PinholeFrame rectify(const Frame& frame) {
  const Distortion of_color =
      frame.color_distortion.value_or(frame.color_intrinsics ? Distortion() : frame.distortion);
  if (frame.distortion == Distortion() && (frame.color.empty() || of_color == Distortion()))
    return {frame, nullptr};
  for (const ImageView* image : {&frame.depth, &frame.weight, &frame.color}) {
    if (!image->empty() && image->memory != Memory::host)
      throw std::invalid_argument("the images of a frame with distortion must be in host memory");
  }
  check_frame(frame, {});

  const auto pixels = std::make_shared<Pixels>();
  Frame pinhole = frame;
  pinhole.distortion = {};
  pinhole.color_distortion.reset();
  pinhole.cropped = true;
  if (frame.distortion != Distortion()) {
    const PinholeView taken{frame.intrinsics, frame.depth.width, frame.depth.height};
    redraw_depth(frame, Lens("distortion", frame.distortion, taken), pinhole, *pixels);
  }
  if (!frame.color.empty()) redraw_color(frame, of_color, pinhole, *pixels);
  return {pinhole, pixels};
}

}  // namespace voxweld
