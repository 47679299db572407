#include "io/scan/check/warp.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

#include "io/pixel_value.hpp"

namespace voxweld::scan_io {
namespace {

// Cells along the longer side. Finer ones would show the sensor's noise in their slopes.
constexpr int kGridSide = 80;
// Smaller gaps count as this one: they are a good sensor's noise, and do a mesh no harm.
constexpr float kLeastGap = 0.001F;
// Larger gaps count as this one: they are another object, such as a passer-by.
constexpr float kMostGap = 0.2F;
// Depth from a single image is off by a factor of its own in each frame, of about 5%. Two such
// frames rarely differ by more than this.
constexpr float kMostScaleNoise = 0.2F;
// Shares of the warped points that lie in front. It is a half for two frames of the same view.
constexpr double kLeastOverlap = 0.08;
constexpr double kFullOverlap = 0.25;

template <class T>
T median(std::span<T> values) {
  const auto at = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

// The share by which the first frame's depth is smaller than the second's throughout.
float scale_difference(std::span<const Match> there, std::span<const Match> back) {
  std::array<float, 2 * kSamplePoints> leads;
  std::size_t count = 0;
  for (const auto& [matches, sign] : {std::pair(there, 1.0F), {back, -1.0F}}) {
    for (const Match& match : matches) {
      if (std::abs(match.lead) < kMostScaleNoise) leads[count++] = sign * match.lead;
    }
  }
  return count > 0 ? median(std::span(leads).first(count)) : 0;
}

std::optional<Gap> gap_of(std::span<const Match> there, std::span<const Match> back,
                          float difference, std::size_t warped) {
  std::size_t count = 0;
  // A float's bits are its logarithm to within 6%, and far cheaper.
  std::uint64_t logarithms = 0;
  for (const auto& [matches, offset] : {std::pair(there, difference), {back, -difference}}) {
    for (const Match& match : matches) {
      // Rounding alone must not hide a point.
      if (match.lead - offset < -1e-5F) continue;
      const float gap = std::clamp((match.lead - offset) * match.facing, kLeastGap, kMostGap);
      logarithms += std::bit_cast<std::uint32_t>(gap);
      ++count;
    }
  }
  const double overlap = static_cast<double>(count) / static_cast<double>(warped);
  if (overlap < kLeastOverlap) return std::nullopt;
  return Gap{std::bit_cast<float>(static_cast<std::uint32_t>(logarithms / count)),
             std::min(overlap / kFullOverlap, 1.0)};
}

}  // namespace

DepthSample::DepthSample(const Frame& frame) {
  const ImageView& depth = frame.depth;
  const int stride = std::max(1, std::max(depth.width, depth.height) / kGridSide);
  const int first = std::min({stride, depth.width, depth.height}) / 2;
  width = (depth.width - first + stride - 1) / stride;
  height = (depth.height - first + stride - 1) / stride;
  const auto [fx, fy, cx, cy] = frame.intrinsics;
  intrinsics = {fx / stride, fy / stride, (cx - first) / stride, (cy - first) / stride};
  const double scale = frame.depth_scale.value_or(depth.type == PixelType::uint16 ? 1000 : 1);

  std::vector<int> readings;
  inverse_depth.resize(std::size_t{1} * width * height);
  for (int cell = 0; cell < width * height; ++cell) {
    const int x = first + stride * (cell % width);
    const int y = first + stride * (cell / width);
    const double value = io::pixel_value(depth, x, y);
    const double inverse = scale / value;
    // The bounds keep the warp's products within a float's range.
    if (!(inverse > 1e-12 && inverse < 1e12) || value == 65535) continue;
    if (!frame.weight.empty() && !(io::pixel_value(frame.weight, x, y) > 0)) continue;
    inverse_depth[cell] = static_cast<float>(inverse);
    readings.push_back(cell);
  }
  if (readings.empty()) return;

  std::vector<float> depths;
  for (std::size_t i = 0; i < std::min(kSamplePoints, readings.size()); ++i) {
    // Multiples of the golden ratio fill a range evenly, however many are taken.
    const double share = std::fmod(static_cast<double>(i + 1) * std::numbers::phi, 1.0);
    const int cell = readings[static_cast<std::size_t>(share * std::ssize(readings))];
    const int row = cell / width;
    depths.push_back(1 / inverse_depth[cell]);
    points.push_back({static_cast<float>((cell % width - intrinsics.cx) / intrinsics.fx),
                      static_cast<float>((row - intrinsics.cy) / intrinsics.fy), depths.back()});
  }
  median_depth = median(std::span(depths));
}

std::span<const Match> warp(const DepthSample& from, const DepthSample& to, const Pose& motion,
                            const LensChange& lens, std::size_t point_count, Matches& matches) {
  std::array<float, 12> m{};
  std::copy_n(motion.matrix().begin(), m.size(), m.begin());
  const auto shrink_x = static_cast<float>(1 / lens.factor_x);
  const auto shrink_y = static_cast<float>(1 / lens.factor_y);
  const auto shift_x = static_cast<float>(lens.shift_x);
  const auto shift_y = static_cast<float>(lens.shift_y);
  const Intrinsics camera = lens.applied_to(to.intrinsics);
  const auto fx = static_cast<float>(camera.fx);
  const auto fy = static_cast<float>(camera.fy);
  const auto cx = static_cast<float>(camera.cx);
  const auto cy = static_cast<float>(camera.cy);
  const auto last_u = static_cast<float>(to.width - 1);
  const auto last_v = static_cast<float>(to.height - 1);
  std::size_t count = 0;
  for (const auto& [ray_x, ray_y, depth] :
       std::span(from.points).first(std::min(point_count, from.points.size()))) {
    const float px = (ray_x - shift_x) * shrink_x * depth;
    const float py = (ray_y - shift_y) * shrink_y * depth;
    const float z = m[8] * px + m[9] * py + m[10] * depth + m[11];
    const float x = (m[0] * px + m[1] * py + m[2] * depth + m[3]) / z;
    const float y = (m[4] * px + m[5] * py + m[6] * depth + m[7]) / z;
    const float u = fx * x + cx;
    const float v = fy * y + cy;
    if (!(z > 0 && u >= 0 && u < last_u && v >= 0 && v < last_v)) continue;
    const int column = static_cast<int>(u);
    const int row = static_cast<int>(v);
    const float* const top = &to.inverse_depth[row * to.width + column];
    const float* const bottom = top + to.width;
    if (std::min(std::min(top[0], top[1]), std::min(bottom[0], bottom[1])) == 0) continue;
    // A plane's inverse depth is linear in the image, so this is exact for one.
    const float right = u - static_cast<float>(column);
    const float down = v - static_cast<float>(row);
    const float upper = top[0] + right * (top[1] - top[0]);
    const float lower = bottom[0] + right * (bottom[1] - bottom[0]);
    const float seen = upper + down * (lower - upper);
    const float nx = fx * ((1 - down) * (top[1] - top[0]) + down * (bottom[1] - bottom[0]));
    const float ny = fy * (lower - upper);
    const float nz = seen - nx * x - ny * y;
    const float ratio = z * seen;
    // As the given lens sees it, or a long one would win by making all surfaces steep.
    const float steepness = nx * nx * shrink_x * shrink_x + ny * ny * shrink_y * shrink_y + nz * nz;
    const Match match{2 * (1 - ratio) / (1 + ratio),
                      seen / std::sqrt(steepness),
                      {x * z, y * z, z},
                      {nx, ny, nz}};
    if (std::isfinite(match.lead + match.facing)) matches[count++] = match;
  }
  return std::span(matches).first(count);
}

std::optional<Gap> warp_gap(const DepthSample& a, const DepthSample& b, const Pose& a_to_b,
                            const LensChange& lens, std::size_t point_count) {
  Matches there_store;
  Matches back_store;
  const auto there = warp(a, b, a_to_b, lens, point_count, there_store);
  const auto back = warp(b, a, a_to_b.inverse(), lens, point_count, back_store);
  const std::optional<Gap> plain = gap_of(there, back, 0, 2 * point_count);
  if (!plain) return std::nullopt;
  const std::optional<Gap> rescaled =
      gap_of(there, back, scale_difference(there, back), 2 * point_count);
  return rescaled && rescaled->size < plain->size ? Gap{rescaled->size, plain->weight} : plain;
}

}  // namespace voxweld::scan_io
