#include "frame/plausible.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "frame/ingest.hpp"

namespace voxweld {
namespace {

// Of the image's size. Real cameras stay within about 7%.
constexpr double kMaxOffCentre = 0.1;
constexpr int kSamplesPerSide = 8;
// Renderers overshoot 0 and 1, and highlights go far beyond, but not over much of an image.
constexpr float kLeastFraction = -0.25F;
constexpr float kMostFraction = 8;
// ARKit's confidences end at 2. As 255ths they would all but vanish.
constexpr float kMostLevel = 2;

bool is_readable(const ImageView& image) { return !image.empty() && image.memory == Memory::host; }

bool holds_floats(const ImageView& image) {
  return image.type == PixelType::float32 || image.type == PixelType::float64;
}

template <class Visit>
void sample(const ImageView& image, const Visit& visit) {
  const auto at = [](int i, int size) { return (2 * i + 1) * size / (2 * kSamplesPerSide); };
  for (int row = 0; row < kSamplesPerSide; ++row) {
    for (int column = 0; column < kSamplesPerSide; ++column) {
      visit(read_element(image, at(column, image.width), at(row, image.height)));
    }
  }
}

// Starts at the middle row, where the first pixel mostly settles it.
template <class Test>
bool any_pixel(const ImageView& image, const Test& test) {
  for (int i = 0; i < image.height; ++i) {
    const int y = (i + image.height / 2) % image.height;
    for (int x = 0; x < image.width; ++x) {
      if (test(read_element(image, x, y))) return true;
    }
  }
  return false;
}

void check_centre(const char* name, const Intrinsics& k, const ImageView& image) {
  // A pixel more, since conventions for the centre differ by half of one.
  const auto is_near = [](double centre, int size) {
    return std::abs(centre + 0.5 - 0.5 * size) <= kMaxOffCentre * size + 1;
  };
  if (is_near(k.cx, image.width) && is_near(k.cy, image.height)) return;
  throw std::invalid_argument(fmt::format(
      "{} cx={:g} cy={:g} are for an image of about {:.0f}x{:.0f}, but it is {}x{}; scale them "
      "with "
      "the image, or set cropped if the principal point is truly that far from the centre",
      name, k.cx, k.cy, 2 * k.cx + 1, 2 * k.cy + 1, image.width, image.height));
}

void check_sign(const ImageView& depth) {
  if (any_pixel(depth, [](float z) { return z > 0 && z != 65535 && std::isfinite(z); })) return;
  // A single negative value is some sensors' mark for no reading.
  float mark = 0;
  const auto is_second_value = [&mark](float z) {
    if (!(z < 0 && std::isfinite(z))) return false;
    if (mark == 0) mark = z;
    return z != mark;
  };
  if (any_pixel(depth, is_second_value)) {
    throw std::invalid_argument(
        "depth is negative, but must be the distance along +z; negate OpenGL's z");
  }
}

void check_fractions(const char* name, const ImageView& image) {
  int nonzero = 0;
  int outside = 0;
  float example = 0;
  sample(image, [&](float value) {
    if (value == 0 || !std::isfinite(value)) return;
    ++nonzero;
    if (value >= kLeastFraction && value <= kMostFraction) return;
    ++outside;
    example = value;
  });
  if (4 * outside <= nonzero) return;
  throw std::invalid_argument(
      fmt::format("{} holds floats such as {:g}, but they must be from 0 to 1; {}", name, example,
                  example > 0 ? "divide by 255 or their own maximum, or pass uint8"
                              : "undo their normalisation"));
}

void check_levels(const ImageView& weight) {
  if (any_pixel(weight, [](float level) { return level > kMostLevel; }) ||
      !any_pixel(weight, [](float level) { return level > 0; })) {
    return;
  }
  throw std::invalid_argument(
      "weight is uint8 and nowhere above 2, but full weight is 255; pass a mask as bool, and "
      "levels as floats from 0 to 1");
}

}  // namespace

void check_plausible(const Frame& frame) {
  if (!frame.cropped) {
    check_centre("intrinsics", frame.intrinsics, frame.depth);
    if (frame.color_intrinsics && !frame.color.empty()) {
      check_centre("color_intrinsics", *frame.color_intrinsics, frame.color);
    }
  }
  if (is_readable(frame.depth) && holds_floats(frame.depth)) check_sign(frame.depth);
  if (is_readable(frame.color) && holds_floats(frame.color)) check_fractions("color", frame.color);
  if (!is_readable(frame.weight)) return;
  if (holds_floats(frame.weight)) check_fractions("weight", frame.weight);
  if (frame.weight.type == PixelType::uint8) check_levels(frame.weight);
}

}  // namespace voxweld
