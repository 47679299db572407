#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "simulate/random.hpp"
#include "simulate/simulate.hpp"
#include "simulate/view.hpp"

namespace voxweld::simulate {
namespace {

// A Kinect measures disparity in eighths of a pixel, with a focal length of 580 pixels and a
// baseline of 75 mm.
constexpr float kDisparityStepsAtOneMetre = 8 * 580 * 0.075F;
// Cosines of the angle of incidence: readings thin out from the first, and end at the second.
constexpr float kDropoutsBegin = 0.26F;
constexpr float kDropoutsTotal = 0.12F;
constexpr float kColorNoiseLevels = 2;

float with_kinect_noise(float z, float incidence, Random& random) {
  if (incidence < kDropoutsBegin && incidence < random.uniform(kDropoutsTotal, kDropoutsBegin)) {
    return 0;
  }
  // Axial noise as fitted by Nguyen, Izadi and Lovell (2012).
  const float noisy = z + (0.0012F + 0.0019F * (z - 0.4F) * (z - 0.4F)) * random.normal();
  const float steps = kDisparityStepsAtOneMetre / noisy + 0.5F;
  if (!(steps >= 1 && steps < 1e6F)) return 0;
  return kDisparityStepsAtOneMetre / static_cast<float>(static_cast<int>(steps));
}

// Smooth noise over the image, with features of about a thirtieth of its width.
float patch_noise(std::uint64_t seed, const Camera& camera, int column, int row) {
  const float per_pixel = 30.0F / static_cast<float>(camera.width);
  const float x = static_cast<float>(column) * per_pixel;
  const float y = static_cast<float>(row) * per_pixel;
  const auto knot = [&](int right, int down) {
    return Random(seed, (static_cast<std::uint64_t>(y) + down + 1) << 32 |
                            (static_cast<std::uint64_t>(x) + right))
        .normal();
  };
  const float across = x - std::floor(x);
  return std::lerp(std::lerp(knot(0, 0), knot(1, 0), across),
                   std::lerp(knot(0, 1), knot(1, 1), across), y - std::floor(y));
}

// A baseline of 50 mm, a focal length of 380 pixels, and disparities that err by 0.15 pixels.
float with_stereo_noise(float z, float patch, float share_of_width, Random& random) {
  constexpr float kDisparityAtOneMetre = 380 * 0.05F;
  const float disparity = kDisparityAtOneMetre / z + 0.15F * patch + 0.04F * random.normal();
  return disparity > 0 && disparity < 640 * share_of_width ? kDisparityAtOneMetre / disparity : 0;
}

void record_depth(const std::vector<Hit>& hits, int row, std::uint64_t seed, Images& images) {
  const Sensor& sensor = images.sensor;
  Random random(seed, 2 * row);
  const std::size_t first = row * hits.size();
  for (int column = 0; column < sensor.camera.width; ++column) {
    auto [z, target] = hits[column];
    if (target == nullptr) continue;
    z *= static_cast<float>(1 + sensor.bias * ((2 * column + 1.0) / sensor.camera.width - 1));
    if (sensor.noise && sensor.stereo) {
      z = with_stereo_noise(z, patch_noise(seed, sensor.camera, column, row),
                            static_cast<float>(column) / static_cast<float>(sensor.camera.width),
                            random);
    } else if (sensor.noise) {
      z = with_kinect_noise(z, target->incidence(target->ray(column, row), z), random);
    }
    if (!sensor.depth_scale) {
      images.depth[first + column] = z;
    } else if (const double units = z * *sensor.depth_scale + 0.5; units < 65535) {
      images.raw_depth[first + column] = static_cast<std::uint16_t>(units);
    }
  }
}

void record_color(const View& view, const std::vector<Hit>& hits, int row, Random random,
                  Images& images) {
  const auto exposure = static_cast<float>(images.sensor.exposure);
  const bool noise = images.sensor.noise;
  const auto exposed = [&](float level) {
    return to_level(level * exposure + (noise ? kColorNoiseLevels * random.normal() : 0));
  };
  std::uint8_t* pixel = &images.color[3 * hits.size() * row];
  for (int column = 0, end = static_cast<int>(hits.size()); column < end; ++column, pixel += 3) {
    if (hits[column].target == nullptr) continue;
    const Float3 color = view.color(hits[column], column, row);
    pixel[0] = exposed(color.x);
    pixel[1] = exposed(color.y);
    pixel[2] = exposed(color.z);
  }
}

std::size_t pixel_count(const Camera& camera) {
  return static_cast<std::size_t>(camera.width) * camera.height;
}

// The mean of views along the shutter's motion, which is centred on the frame's pose.
std::vector<std::uint8_t> blurred_color(const Scene& scene, Sensor sensor,
                                        const Pose& camera_to_world, std::uint64_t seed) {
  constexpr int kViews = 7;
  const Pose motion = std::exchange(sensor.blur, {});
  std::vector<int> sums(3 * pixel_count(sensor.color_camera.value_or(sensor.camera)), kViews / 2);
  for (int i = 0; i < kViews; ++i) {
    const auto part = [share = (i + 0.5) / kViews - 0.5](const Vec3& v) {
      return Vec3{share * v[0], share * v[1], share * v[2]};
    };
    const Pose then =
        Pose::from_rotation_vector(part(motion.translation()), part(motion.rotation_vector()));
    // One seed for all, so that the noise does not average out.
    const Images sharp = render(scene, sensor, camera_to_world * then, seed);
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += sharp.color[k];
  }
  for (int& sum : sums) sum /= kViews;
  return {sums.begin(), sums.end()};
}

}  // namespace

Camera kinect_camera(int width, int height) {
  const double focal_length = 525.0 * width / 640;
  return {width, height, {focal_length, focal_length, (width - 1) / 2.0, (height - 1) / 2.0}};
}

Frame Images::frame() const {
  const Camera& camera = sensor.camera;
  Frame views;
  views.depth = sensor.depth_scale ? ImageView(raw_depth.data(), camera.width, camera.height)
                                   : ImageView(depth.data(), camera.width, camera.height);
  views.intrinsics = camera.intrinsics;
  views.depth_scale = sensor.depth_scale;
  if (color.empty()) return views;
  const Camera color_camera = sensor.color_camera.value_or(camera);
  views.color = ImageView(color.data(), color_camera.width, color_camera.height, 3);
  if (sensor.color_camera) views.color_intrinsics = color_camera.intrinsics;
  views.depth_to_color = sensor.depth_to_color;
  return views;
}

Images render(const Scene& scene, const Sensor& sensor, const Pose& camera_to_world,
              std::uint64_t seed) {
  const Camera color_camera = sensor.color_camera.value_or(sensor.camera);
  Images images;
  images.sensor = sensor;
  if (sensor.depth_scale) {
    images.raw_depth.resize(pixel_count(sensor.camera));
  } else {
    images.depth.resize(pixel_count(sensor.camera));
  }
  const bool sharp_color = sensor.color && sensor.blur == Pose();
  if (sharp_color) {
    images.color.resize(3 * pixel_count(color_camera));
  } else if (sensor.color) {
    images.color = blurred_color(scene, sensor, camera_to_world, seed);
  }

  // Each row of each image has its own random stream, so the thread count does not matter.
  const bool same_rays = !sensor.color_camera && sensor.depth_to_color == Pose();
  const View view(scene, sensor.camera, camera_to_world);
#pragma omp parallel for schedule(dynamic, 8)
  for (int row = 0; row < sensor.camera.height; ++row) {
    const std::vector<Hit> hits = view.trace(row);
    record_depth(hits, row, seed, images);
    if (sharp_color && same_rays) record_color(view, hits, row, Random(seed, 2 * row + 1), images);
  }
  if (!sharp_color || same_rays) return images;

  const View color_view(scene, color_camera, camera_to_world * sensor.depth_to_color.inverse());
#pragma omp parallel for schedule(dynamic, 8)
  for (int row = 0; row < color_camera.height; ++row) {
    record_color(color_view, color_view.trace(row), row, Random(seed, 2 * row + 1), images);
  }
  return images;
}

}  // namespace voxweld::simulate
