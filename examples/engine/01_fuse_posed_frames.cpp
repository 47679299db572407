// Fuses a scan at its own poses, and saves the mesh.
//   voxweld simulate scan && 01_fuse_posed_frames scan mesh.ply
#include <iostream>
#include <voxweld/scan.hpp>
#include <voxweld/volume.hpp>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: 01_fuse_posed_frames SCAN MESH");
  voxweld::Scan scan = voxweld::open_scan(argv[1], {.poses = voxweld::PoseUse::required});
  voxweld::Volume volume({.voxel_size = 0.02});
  while (const auto next = scan.next()) volume.integrate(next->frame, *next->camera_to_world);

  // Without what only one frame saw, and without specks.
  const voxweld::Mesh mesh = volume.extract_mesh({.min_weight = 2, .min_component = 100});
  mesh.save(argv[2]);
  std::cout << "saved " << mesh.triangles.size() << " triangles\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
