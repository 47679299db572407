#include "simulate/materials.hpp"

#include <array>
#include <cmath>

#include "simulate/random.hpp"

namespace voxweld::simulate {
namespace {

constexpr std::array<Float3, 6> kInks{
    {{170, 58, 48}, {44, 78, 128}, {226, 186, 84}, {58, 112, 88}, {232, 224, 204}, {64, 56, 60}}};
constexpr std::array<Float3, 3> kWoods{{{186, 140, 88}, {122, 78, 50}, {214, 184, 136}}};
constexpr Float3 kCream{236, 230, 216};

Float3 times(Float3 a, float factor) { return {a.x * factor, a.y * factor, a.z * factor}; }

Float3 blend(Float3 a, Float3 b, float share) {
  return {std::lerp(a.x, b.x, share), std::lerp(a.y, b.y, share), std::lerp(a.z, b.z, share)};
}

/// From 0 to 1 across an edge at 0, about a pixel wide, so that it does not alias.
float past(float metres) { return std::clamp(metres / 0.006F + 0.5F, 0.0F, 1.0F); }

/// To the nearest multiple of the period.
float distance_to_line(float place, float period) {
  return std::abs(std::remainder(place, period));
}

/// A spot in the plane of its side, with what makes each paint's pattern its own.
class Surface {
 public:
  Surface(const Paint& paint, const Texture& texture, const Spot& spot)
      : texture_(texture),
        seed_(paint.texture.value_or(0)),
        base_{static_cast<float>(paint.base[0]), static_cast<float>(paint.base[1]),
              static_cast<float>(paint.base[2])},
        p_(spot.point),
        half_(spot.half_size),
        is_level_(std::abs(spot.normal.y) > 0.7F),
        u_(std::abs(spot.normal.x) > 0.7F ? p_.z : p_.x),
        v_(is_level_ ? p_.z : p_.y) {}

  [[nodiscard]] Float3 plaster() const {
    const float height = half_.y - 0.1F - p_.y;
    const Float3 paper = blend(blend(base_, kCream, 0.55F), kCream,
                               0.6F * past(distance_to_line(u_, 0.16F) - 0.055F));
    const Float3 panel = times(blend(base_, {96, 128, 124}, 0.7F),
                               0.85F + 0.15F * past(distance_to_line(u_, 0.2F) - 0.005F));
    const float is_trim = std::max(past(0.1F - height), past(0.025F - std::abs(height - 0.92F)));
    const Float3 wall = blend(blend(panel, paper, past(height - 0.92F)), kCream, is_trim);
    return times(is_level_ ? kCream : wall, 1 + 0.03F * noise(1, 1, 1));
  }

  [[nodiscard]] Float3 floorboards() const {
    const float row = std::round(v_ / 0.14F);
    const float along = u_ + 1.3F * draw(row);
    const float joint =
        std::min(distance_to_line(v_ - 0.07F, 0.14F), distance_to_line(along - 0.65F, 1.3F));
    const float tone = 0.85F + 0.25F * draw(row + 100 * std::round(along / 1.3F));
    const Float3 boards = times({176, 128, 82}, tone * (1 + 0.08F * noise(0.4F, 1, 7)) *
                                                    (0.55F + 0.45F * past(joint - 0.002F)));
    // A rug lies in the middle.
    const float inside = std::min(1.05F - std::abs(u_), 0.75F - std::abs(v_));
    const float diamond = distance_to_line(u_, 0.35F) + distance_to_line(v_, 0.35F);
    Float3 rug = blend(kInks[2], kInks[1], past(diamond - 0.05F));
    rug = blend(rug, kInks[0], past(diamond - 0.13F));
    rug = blend(kInks[1], rug, past(inside - 0.22F));
    rug =
        blend(kCream, rug, past(distance_to_line(std::min(inside, 0.28F) - 0.02F, 0.18F) - 0.02F));
    return blend(boards, times(rug, 1 + 0.06F * noise(6, 6, 6)), past(inside));
  }

  [[nodiscard]] Float3 wood() const {
    const float grain = is_level_ ? noise(0.5F, 1, 7) : noise(7, 0.5F, 7);
    const Float3 color = times(pick(kWoods, 0), 1 + 0.1F * grain);
    if (is_level_ || std::min(half_.x, half_.y) < 0.3F) return color;
    // A large front has two doors.
    const float to_gap = std::min({std::abs(p_.x), std::abs(half_.x - 0.04F - std::abs(p_.x)),
                                   std::abs(half_.y - 0.05F - std::abs(p_.y))});
    const float to_knob = std::hypot(std::abs(p_.x) - 0.06F, p_.y + 0.1F) - 0.012F;
    return times(color, 0.4F + 0.6F * past(std::min(to_gap, to_knob) - 0.004F));
  }

  [[nodiscard]] Float3 cloth() const {
    const float bands =
        past(0.008F - distance_to_line(u_, 0.09F)) + past(0.008F - distance_to_line(v_, 0.09F));
    return times(blend(base_, kCream, 0.18F * bands), 0.92F + 0.05F * noise(5, 5, 5));
  }

  [[nodiscard]] Float3 books() const {
    const float book = std::round(p_.x / 0.04F);
    const float label = past(0.015F - std::abs(p_.y + half_.y * (0.2F + 0.5F * draw(book + 50))));
    const Float3 spine = is_level_ ? kCream : blend(pick(kInks, book), kInks[2], 0.8F * label);
    return times(spine, 0.5F + 0.5F * past(distance_to_line(p_.x - 0.02F, 0.04F) - 0.002F));
  }

  /// Hills under a sun, in a frame.
  [[nodiscard]] Float3 canvas() const {
    const float x = p_.x / half_.x;
    const float y = p_.y / half_.y;
    Float3 color = blend({110, 160, 208}, {244, 214, 170}, std::clamp(y + 0.8F, 0.0F, 1.0F));
    const float to_sun = std::hypot(p_.x - half_.x * (draw(1) - 0.5F), p_.y + 0.35F * half_.y);
    color = blend({250, 232, 150}, color, past(to_sun - 0.035F));
    for (const float hill : {0.0F, 1.0F, 2.0F}) {
      const float ridge = 0.25F * hill + 0.16F * std::sin((2 + hill) * x + 6 * draw(hill + 2));
      color = blend(color, times(blend(base_, kInks[3], 0.4F * hill), 1 - 0.15F * hill),
                    past((y - ridge) * half_.y));
    }
    const float inside = std::min(half_.x - std::abs(p_.x), half_.y - std::abs(p_.y));
    return blend(kInks[5], blend(kCream, color, past(inside - 0.055F)), past(inside - 0.025F));
  }

  [[nodiscard]] Float3 leaves() const {
    return blend({36, 78, 40}, {112, 160, 72},
                 std::clamp(0.5F + 0.7F * noise(6, 6, 6), 0.0F, 1.0F));
  }

  [[nodiscard]] Float3 glaze() const {
    const float band = past(0.008F - distance_to_line(p_.y + 0.3F * half_.y, 0.9F * half_.y));
    return times(blend(base_, kCream, is_level_ ? 0.15F : 0.15F + 0.7F * band),
                 1 + 0.05F * noise(3, 3, 3));
  }

 private:
  /// About -1 to 1, and finer by these factors along each axis.
  [[nodiscard]] float noise(float x, float y, float z) const {
    return (texture_.at({p_.x * x, p_.y * y, p_.z * z}).y - base_.y) / 35;
  }
  /// From 0 to 1, the same for the same whole number.
  [[nodiscard]] float draw(float number) const {
    return static_cast<float>(Random(seed_ + static_cast<std::int64_t>(number)).uniform());
  }
  template <std::size_t kCount>
  [[nodiscard]] Float3 pick(const std::array<Float3, kCount>& colors, float number) const {
    return colors[static_cast<std::size_t>(draw(number) * kCount) % kCount];
  }

  const Texture& texture_;
  std::uint64_t seed_;
  Float3 base_, p_, half_;
  bool is_level_;
  float u_, v_;
};

}  // namespace

Float3 material_color(const Paint& paint, const Texture& texture, const Spot& spot) {
  if (paint.material == Material::plain) return texture.at(spot.point);
  // In the order of Material.
  constexpr std::array kPatterns{&Surface::plaster, &Surface::floorboards, &Surface::wood,
                                 &Surface::cloth,   &Surface::books,       &Surface::canvas,
                                 &Surface::leaves,  &Surface::glaze};
  const Float3 color =
      (Surface(paint, texture, spot).*kPatterns.at(static_cast<std::size_t>(paint.material) - 1))();
  const Float3 n = spot.normal;
  const bool is_underside = paint.material != Material::plaster && spot.point.y > 0;
  const float from_above = is_underside ? -n.y * n.y : n.y * n.y;
  return times(color, 0.88F + 0.14F * from_above - 0.14F * n.x * n.x);
}

}  // namespace voxweld::simulate
