#include "model/keyframes.hpp"

#include <stdexcept>

#include "frame/ingest.hpp"
#include "frame/jpeg.hpp"

namespace voxweld {
namespace model {
namespace {

// Frames that are closer than this show much the same.
constexpr double kPlaceVoxels = 12;
constexpr double kDirectionRadians = 0.14;
constexpr int kCellsAlong = 180;
// It is compressed again in the atlas.
constexpr int kJpegQuality = 96;

/// Blur lowers the differences between neighbours more than those across a cell, whatever the
/// photograph shows. Motion blurs one direction, so both count.
float sharpness_of(const ImageView& color, int cell_side) {
  const int channel = color.channels == 1 ? 0 : 1;
  const int far = std::max(cell_side, 4);
  const int near = far / 4;
  std::array<double, 4> squares{1, 1, 1, 1};
  for (int y = 0; y + far < color.height; y += far - 1) {
    for (int x = 0; x + far < color.width; x += far - 1) {
      const int own = read_fraction(color, x, y, channel, 255);
      const auto square = [&](int right, int down) {
        const int step = read_fraction(color, x + right, y + down, channel, 255) - own;
        // Noise is no detail.
        return std::max(step * step - 16, 0);
      };
      squares[0] += square(near, 0);
      squares[1] += square(0, near);
      squares[2] += square(far, 0);
      squares[3] += square(0, far);
    }
  }
  const double ratio = std::sqrt(squares[0] * squares[1] / (squares[2] * squares[3]));
  return std::clamp(static_cast<float>(16 * ratio), 0.5F, 4.0F);
}

Raster<float> nearest_readings(const CheckedFrame& frame, int cell_side) {
  Raster<float> nearest(ceil_div(frame.color.width, cell_side),
                        ceil_div(frame.color.height, cell_side), kInfinity);
  const auto side = static_cast<float>(cell_side);
  const int step = std::max(static_cast<int>(side / frame.color_from_depth.x.x / 2), 1);
  for (int y = step / 2; y < frame.depth.height; y += step) {
    for (int x = step / 2; x < frame.depth.width; x += step) {
      const float raw = read_element(frame.depth, x, y);
      const bool is_reading = raw > 0 && raw != 65535 && raw < kInfinity;
      const bool is_masked =
          !frame.weight.empty() && read_fraction(frame.weight, x, y, 0, kFullWeight) == 0;
      if (!is_reading && !is_masked) continue;
      const float z = is_reading ? raw / frame.units_per_metre : std::min(frame.max_depth, 1e6F);
      const Vec3f p = frame.color_from_depth * (Vec3f{centre_of(x), centre_of(y), 1} * z);
      const float u = p.x / p.z / side;
      const float v = p.y / p.z / side;
      if (p.z <= 0 || !nearest.contains(u, v)) continue;
      float& cell = nearest(static_cast<int>(u), static_cast<int>(v));
      cell = std::min(cell, is_masked ? 0 : p.z);
    }
  }
  return nearest;
}

}  // namespace

Raster<Color> Keyframe::decode() const {
  Raster<Color> photo(width, height);
  unsigned char* const pixels = photo.pixels.data()->data();
  decode_jpeg(jpeg, {pixels, width, height, 3}, pixels);
  return photo;
}

}  // namespace model

Keyframes::Keyframes(const Volume& volume) : state_(new State{volume.options()}) {}

void Keyframes::add(const Frame& frame, const Pose& camera_to_world) {
  if (frame.color.empty()) return;
  for (const ImageView* image : {&frame.depth, &frame.color, &frame.weight}) {
    if (!image->empty() && image->memory != Memory::host)
      throw std::invalid_argument("a keyframe's images must be in host memory");
  }
  const PinholeFrame pinhole = rectify(frame);
  const CheckedFrame checked = check_frame(pinhole.frame, state_->options);
  const ImageView& color = checked.color;
  const int side = ceil_div(std::max(color.width, color.height), model::kCellsAlong);
  const float sharpness = model::sharpness_of(color, side);
  const PoseCell cell(camera_to_world, model::kPlaceVoxels * state_->options.voxel_size,
                      model::kDirectionRadians);

  const std::lock_guard lock(state_->mutex);
  const auto rival = state_->cells.find(cell.index);
  if (rival != state_->cells.end() && rival->second.sharpness >= sharpness) return;
  const float shrink = 1.0F / static_cast<float>(side);
  const Affine3f cells_from_pixels{{shrink, 0, 0}, {0, shrink, 0}, {0, 0, 1}, {}};
  state_->cells.insert_or_assign(
      cell.index,
      model::Keyframe{camera_to_world,
                      cells_from_pixels * checked.color_from_depth * checked.camera.projection(),
                      color.width, color.height, side, sharpness,
                      encode_jpeg(color, model::kJpegQuality),
                      model::nearest_readings(checked, side)});
}

std::size_t Keyframes::size() const {
  const std::lock_guard lock(state_->mutex);
  return state_->cells.size();
}

}  // namespace voxweld
