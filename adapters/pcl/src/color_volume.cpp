#include <pcl/gpu/kinfu/color_volume.h>

#include "host_voxels.hpp"
#include "messages.hpp"

namespace pcl::gpu {

using namespace voxweld::pcl_kinfu;

ColorVolume::ColorVolume(const TsdfVolume& tsdf, int max_weight) : map_(tsdf.map_) {
  if (max_weight >= 0 && max_weight < getMaxWeight())
    warn("max_weight has no effect: colours are always a running mean of up to 255 frames");
}

void ColorVolume::reset() {
  if (map_->empty()) return;
  voxweld::Volume& volume = map_->volume();
  voxweld::Voxels voxels = volume.export_voxels();
  if (voxels.colors.empty()) return;
  voxels.colors.clear();
  volume.erase({});
  volume.import_voxels(voxels);
}

int ColorVolume::getMaxWeight() const { return 255; }

const DeviceArray2D<int> ColorVolume::data() const {
  const HostVoxels voxels(*map_);
  std::vector<HostVoxels::Rgbw> dense(voxels.count());
  voxels.for_each_color([&](std::size_t index, HostVoxels::Rgbw color) { dense[index] = color; });
  return voxels.upload(dense.data());
}

void ColorVolume::fetchColors(const DeviceArray<PointXYZ>& cloud, DeviceArray<RGB>& colors) const {
  std::vector<PointXYZ> points;
  cloud.download(points);
  const HostVoxels voxels(*map_);
  std::vector<RGB> found(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    const HostVoxels::Rgbw color = voxels.color_at({points[i].x, points[i].y, points[i].z});
    found[i].r = color.red;
    found[i].g = color.green;
    found[i].b = color.blue;
    found[i].a = 0;
  }
  colors.upload(found);
}

}  // namespace pcl::gpu
