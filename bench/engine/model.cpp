// How the time and the memory of a finished model grow with the surface.
#include "voxweld/model.hpp"

#include <sys/resource.h>

#include "measure.hpp"
#include "simulate/simulate.hpp"

namespace voxweld::bench {

void measure_model(const VolumeOptions& options, int rooms) {
  const simulate::Scene scene = simulate::furnished_room();
  const simulate::Sensor sensor{
      .camera = simulate::kinect_camera(640, 480), .depth_scale = 1000, .noise = true};
  Volume volume(options);
  Keyframes keyframes(volume);
  std::uint64_t seed = 0;
  for (const Pose& pose : simulate::full_turn(60)) {
    const simulate::Images images = simulate::render(scene, sensor, pose, seed++);
    for (int room = 0; room < rooms; ++room) {
      const int row = room / 4;
      const Pose placed = Pose::from_rotation_vector({6.0 * (room % 4), 0, 6.0 * row}, {}) * pose;
      volume.integrate(images.frame(), placed);
      keyframes.add(images.frame(), placed);
    }
  }
  std::optional<Model> model;
  report("model_ms", time_ms(options, [&] { model.emplace(volume, keyframes); }));
  report("full_triangles", static_cast<double>(model.value().full_mesh.triangles.size()));
  report("triangles", static_cast<double>(model.value().mesh.triangles.size()));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  report("peak_mib", static_cast<double>(usage.ru_maxrss) / 1024);
}

}  // namespace voxweld::bench
