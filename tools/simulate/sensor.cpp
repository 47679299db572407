#include <cstddef>
#include <cstdint>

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

void record_depth(const std::vector<Hit>& hits, int row, Random random, Images& images) {
  const Sensor& sensor = images.sensor;
  const std::size_t first = row * hits.size();
  for (int column = 0; column < sensor.camera.width; ++column) {
    auto [z, target] = hits[column];
    if (target == nullptr) continue;
    if (sensor.noise)
      z = with_kinect_noise(z, target->incidence(target->ray(column, row), z), random);
    if (!sensor.depth_scale) {
      images.depth[first + column] = z;
    } else if (const double units = z * *sensor.depth_scale + 0.5; units < 65535) {
      images.raw_depth[first + column] = static_cast<std::uint16_t>(units);
    }
  }
}

void record_color(const std::vector<Hit>& hits, int row, Random random, Images& images) {
  const auto exposure = static_cast<float>(images.sensor.exposure);
  const bool noise = images.sensor.noise;
  const auto exposed = [&](float level) {
    return to_level(level * exposure + (noise ? kColorNoiseLevels * random.normal() : 0));
  };
  std::uint8_t* pixel = &images.color[3 * hits.size() * row];
  for (int column = 0, end = static_cast<int>(hits.size()); column < end; ++column, pixel += 3) {
    const auto [z, target] = hits[column];
    if (target == nullptr) continue;
    const Float3 color = target->texture.at(target->point(target->ray(column, row), z));
    pixel[0] = exposed(color.x);
    pixel[1] = exposed(color.y);
    pixel[2] = exposed(color.z);
  }
}

std::size_t pixel_count(const Camera& camera) {
  return static_cast<std::size_t>(camera.width) * camera.height;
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
  if (sensor.color) images.color.resize(3 * pixel_count(color_camera));

  // Each row of each image has its own random stream, so the thread count does not matter.
  const bool same_rays = !sensor.color_camera && sensor.depth_to_color == Pose();
  const View view(scene, sensor.camera, camera_to_world);
#pragma omp parallel for schedule(dynamic, 8)
  for (int row = 0; row < sensor.camera.height; ++row) {
    const std::vector<Hit> hits = view.trace(row);
    record_depth(hits, row, Random(seed, 2 * row), images);
    if (sensor.color && same_rays) record_color(hits, row, Random(seed, 2 * row + 1), images);
  }
  if (!sensor.color || same_rays) return images;

  const View color_view(scene, color_camera, camera_to_world * sensor.depth_to_color.inverse());
#pragma omp parallel for schedule(dynamic, 8)
  for (int row = 0; row < color_camera.height; ++row) {
    record_color(color_view.trace(row), row, Random(seed, 2 * row + 1), images);
  }
  return images;
}

}  // namespace voxweld::simulate
