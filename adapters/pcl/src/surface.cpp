#include "surface.hpp"

#include <utility>
#include <vector>

#include "gpu.hpp"

namespace voxweld::pcl_kinfu {

std::size_t pack_surface(BoxedMap& map, Pieces pieces,
                         const std::function<Float4*(std::size_t)>& room_for) {
  if (map.empty()) return 0;
  const Mesh mesh = map.volume().extract_mesh({.memory = array_memory()});
  const bool wants_triangles = pieces == Pieces::triangles;
  const std::size_t all = wants_triangles ? mesh.triangles.size() : mesh.vertices.size();
  kit::DeviceArray<std::size_t> places((all + PackSurface::kRun - 1) / PackSurface::kRun);
  PackSurface job{places.size(),
                  all,
                  as<Float3>(mesh.vertices.data()),
                  wants_triangles ? as<std::int32_t>(mesh.triangles.data()) : nullptr,
                  map.inner_box(),
                  places.ptr(),
                  nullptr};
  run_job(job);

  std::vector<std::size_t> counts;
  places.download(counts);
  std::size_t total = 0;
  for (std::size_t& count : counts) total += std::exchange(count, total);
  if (total == 0) return 0;
  places.upload(counts);
  job.packed = room_for(total);
  run_job(job);
  return total;
}

void fetch_normals(BoxedMap& map, const Float4* points, std::size_t count, Float4* normals,
                   int wide) {
  if (count == 0) return;
  kit::DeviceArray<Point> probes(count * PlaceProbes::kEach);
  run_job(PlaceProbes{probes.size(), points, map.box(), static_cast<float>(map.voxel_size() / 128),
                      as<Float3>(probes.ptr())});
  const FieldSamples samples = map.volume().query({probes.ptr(), probes.size()}, array_memory());
  run_job(AverageGradients{count, as<Float3>(samples.gradients.data()), normals, wide});
}

}  // namespace voxweld::pcl_kinfu
