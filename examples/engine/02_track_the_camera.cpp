// Finds the camera's path from the frames alone, and saves the map to carry on in later.
//   voxweld simulate scan && 02_track_the_camera scan room.vxw
#include <iostream>
#include <voxweld/scan.hpp>
#include <voxweld/scanner.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: 02_track_the_camera SCAN MAP");
  voxweld::Scan scan = voxweld::open_scan(argv[1], {.poses = voxweld::PoseUse::optional});
  voxweld::Volume volume({.voxel_size = 0.02});
  voxweld::Scanner scanner(volume);
  while (const auto next = scan.next()) {
    // Losing the camera is a status: that frame has no pose, and the map is as it was.
    const voxweld::TrackResult result = scanner.track(next->frame);
    std::cout << next->name << ": " << voxweld::to_string(result.status);
    if (result.camera_to_world) {
      const auto [x, y, z] = result.camera_to_world->translation();
      std::cout << " at " << x << ' ' << y << ' ' << z;
    }
    std::cout << '\n';
  }
  volume.save(argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
