// Fuses a depth image from memory, then asks the map for a view and for a distance.
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <vector>
#include <voxweld/volume.hpp>

int main() try {
  constexpr int kWidth = 320;
  constexpr int kHeight = 240;
  const voxweld::Intrinsics camera{.fx = 260, .fy = 260, .cx = 159.5, .cy = 119.5};
  // A wall 1.5 m ahead. 16-bit depth is in millimetres unless the frame says otherwise.
  const std::vector<std::uint16_t> depth(std::size_t{kWidth} * kHeight, 1500);

  voxweld::Volume volume;
  volume.integrate({.depth = {depth.data(), kWidth, kHeight}, .intrinsics = camera},
                   voxweld::Pose());

  const auto half_a_metre_on = voxweld::Pose::from_rotation_vector({0, 0, 0.5}, {});
  const voxweld::Rendering view = volume.raycast(camera, kWidth, kHeight, half_a_metre_on);
  const std::vector<voxweld::Point> points{{0, 0, 1.48F}};
  std::cout << std::fixed << std::setprecision(2) << "the wall is now "
            << view.depth.host()[kHeight / 2 * kWidth + kWidth / 2] << " m ahead, and "
            << volume.query(points).distances.host()[0] << " m from the point\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
