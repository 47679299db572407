#include "frame/checked_frame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <stdexcept>

#include "frame/plausible.hpp"

namespace voxweld {
namespace {

constexpr int kMaxImageSide = 16384;
// The tangent of 87 degrees. Intrinsics beyond it are in the wrong units, or for another image.
constexpr double kMaxRaySlope = 20;

// The default depth range, in the pixels' footprint. Depth cameras measure well until a pixel is
// about 1.6 voxels wide. Farther off, noise would fill a block with each reading, so only smooth
// surfaces are kept, until a pixel is as wide as the usual truncation.
constexpr double kTrustedPixelVoxels = 1.6;
constexpr double kSmoothPixelVoxels = 4;
// Neither a small image nor a fine grid makes the sensor behind it worse.
constexpr double kLeastFocalLength = 500;
constexpr double kLeastTrustedDepth = 4;

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw std::invalid_argument(fmt::format(message, std::forward<Args>(args)...));
}

const char* name_of(PixelType type) {
  constexpr const char* kNames[] = {"uint8", "uint16", "float32", "float64", "bool"};
  return kNames[static_cast<int>(type)];
}

void check_image(const char* name, const ImageView& image, const VolumeOptions& options,
                 std::initializer_list<PixelType> refused_types, const char* accepted_types) {
  check_image_size(name, image.width, image.height);
  if (std::find(refused_types.begin(), refused_types.end(), image.type) != refused_types.end()) {
    refuse("{} is {}, but must be {}", name, name_of(image.type), accepted_types);
  }
  const auto offsets =
      static_cast<std::size_t>(image.row_stride | image.pixel_stride | image.channel_stride);
  if ((offsets | reinterpret_cast<std::uintptr_t>(image.data)) % element_bytes(image.type) != 0) {
    refuse("{} has an address or a stride that is no multiple of its element size", name);
  }
  if (image.memory == Memory::cuda && options.device == "cpu") {
    refuse("{} is on a GPU, but the volume is on the CPU", name);
  }
}

void check_depth(const Frame& frame, const VolumeOptions& options) {
  const ImageView& depth = frame.depth;
  if (depth.empty()) refuse("depth has no pixels");
  check_image("depth", depth, options, {PixelType::uint8, PixelType::boolean},
              "uint16, float32 or float64");
  if (depth.channels != 1) refuse("depth has {} channels, but must have 1", depth.channels);
  check_intrinsics("intrinsics", frame.intrinsics, depth.width, depth.height);
  if (frame.depth_scale && !(*frame.depth_scale >= 1e-9 && *frame.depth_scale <= 1e9)) {
    refuse("depth_scale is {:g}, but must be a positive number of units per metre",
           *frame.depth_scale);
  }
  if (frame.max_depth && !(*frame.max_depth > options.min_depth)) {
    refuse("max_depth is {:g}, but must be above min_depth, {:g}", *frame.max_depth,
           options.min_depth);
  }
}

void check_weight(const Frame& frame, const VolumeOptions& options) {
  const ImageView& weight = frame.weight;
  check_image("weight", weight, options, {PixelType::uint16}, "bool, uint8, float32 or float64");
  if (weight.channels != 1) refuse("weight has {} channels, but must have 1", weight.channels);
  if (weight.width != frame.depth.width || weight.height != frame.depth.height) {
    refuse("weight is {}x{}, but must have the depth's size, {}x{}", weight.width, weight.height,
           frame.depth.width, frame.depth.height);
  }
}

Pinhole checked_color_camera(const Frame& frame, const VolumeOptions& options) {
  const ImageView& color = frame.color;
  check_image("color", color, options, {PixelType::uint16, PixelType::boolean},
              "uint8, or floats from 0 to 1");
  if (color.channels != 1 && color.channels != 3 && color.channels != 4) {
    refuse("color has {} channels, but must have 1, 3 or 4", color.channels);
  }
  const Intrinsics intrinsics = frame.color_intrinsics.value_or(
      frame.intrinsics.scaled(static_cast<double>(color.width) / frame.depth.width,
                              static_cast<double>(color.height) / frame.depth.height));
  check_intrinsics("color_intrinsics", intrinsics, color.width, color.height);
  return Pinhole::from(intrinsics);
}

bool is_registered(const CheckedFrame& checked) {
  constexpr float kTolerance = 0.005F;  // Of the image's size.
  const auto width = static_cast<float>(checked.depth.width);
  const auto height = static_cast<float>(checked.depth.height);
  for (int corner = 0; corner < 4; ++corner) {
    const Vec3f share = corner_offset(corner).as<float>();
    const Vec3f seen = checked.color_from_depth * Vec3f{share.x * width, share.y * height, 1};
    const float x_error = seen.x / seen.z / static_cast<float>(checked.color.width) - share.x;
    const float y_error = seen.y / seen.z / static_cast<float>(checked.color.height) - share.y;
    if (!(std::hypot(x_error, y_error) < kTolerance)) return false;
  }
  return true;
}

void set_depth_range(CheckedFrame& checked, const Frame& frame, const VolumeOptions& options) {
  const double voxel = options.voxel_size;
  const auto reachable = [&](double depth) {
    return static_cast<float>(std::min(depth, kMaxRangeVoxels * voxel));
  };
  checked.min_depth = static_cast<float>(options.min_depth > 0 ? options.min_depth : voxel);
  if (const double asked = frame.max_depth.value_or(options.max_depth); asked > 0) {
    checked.max_depth = reachable(asked);
    return;
  }
  const double pixel_is_a_voxel =
      voxel * std::max(std::min(frame.intrinsics.fx, frame.intrinsics.fy), kLeastFocalLength);
  checked.max_depth =
      reachable(std::max(kTrustedPixelVoxels * pixel_is_a_voxel, kLeastTrustedDepth));
  checked.max_smooth_depth = reachable(kSmoothPixelVoxels * pixel_is_a_voxel);
  checked.max_roughness = static_cast<float>(2 * options.truncation.value_or(voxel));
}

}  // namespace

void check_image_size(const char* name, int width, int height) {
  if (std::min(width, height) < 1 || std::max(width, height) > kMaxImageSide) {
    refuse("{} is {}x{}, but each side must be from 1 to {}", name, width, height, kMaxImageSide);
  }
}

void check_intrinsics(const char* name, const Intrinsics& k, int width, int height) {
  const auto fits = [](double focal, double centre, int size) {
    return focal > 0 && focal < 1e9 && std::abs(centre) <= kMaxRaySlope * focal &&
           std::abs(size - centre) <= kMaxRaySlope * focal;
  };
  if (!fits(k.fx, k.cx, width) || !fits(k.fy, k.cy, height)) {
    refuse(
        "{} fx={:g} fy={:g} cx={:g} cy={:g} do not fit a {}x{} image: they are in pixels, with "
        "positive focal lengths",
        name, k.fx, k.fy, k.cx, k.cy, width, height);
  }
}

CheckedFrame check_frame(const Frame& frame, const VolumeOptions& options) {
  check_depth(frame, options);
  if (!frame.weight.empty()) check_weight(frame, options);
  if (!std::isfinite(frame.timestamp.value_or(0)))
    refuse("timestamp must be finite, not {}", *frame.timestamp);

  CheckedFrame checked{};
  checked.depth = frame.depth;
  checked.weight = frame.weight;
  checked.color = frame.color;
  checked.camera = Pinhole::from(frame.intrinsics);
  checked.units_per_metre = static_cast<float>(
      frame.depth_scale.value_or(frame.depth.type == PixelType::uint16 ? 1000 : 1));
  set_depth_range(checked, frame, options);
  checked.cuda_stream = frame.cuda_stream;
  checked.timestamp = frame.timestamp;
  if (!frame.color.empty()) {
    checked.color_from_depth = checked_color_camera(frame, options).projection() *
                               to_affine(frame.depth_to_color).as<float>() *
                               checked.camera.back_projection();
    checked.color_is_registered = is_registered(checked);
    checked.color_has_same_pixels =
        frame.color.width == frame.depth.width && frame.color.height == frame.depth.height &&
        frame.color_intrinsics.value_or(frame.intrinsics) == frame.intrinsics &&
        frame.depth_to_color == Pose();
  }
  check_plausible(frame);
  return checked;
}

}  // namespace voxweld
