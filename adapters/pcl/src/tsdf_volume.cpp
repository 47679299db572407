#include <pcl/gpu/kinfu/tsdf_volume.h>

#include "host_voxels.hpp"
#include "surface.hpp"

namespace pcl::gpu {

using namespace voxweld::pcl_kinfu;

namespace {

using Distance = HostVoxels::Distance;

template <class T>
void normals_of(BoxedMap& map, const DeviceArray<PointXYZ>& cloud, DeviceArray<T>& normals) {
  normals.create(cloud.size());
  fetch_normals(map, as<const Float4>(cloud.ptr()), cloud.size(), as<Float4>(normals.ptr()),
                sizeof(T) / sizeof(Float4));
}

void download(BoxedMap& map, std::vector<float>& values, std::vector<short>* weights) {
  const HostVoxels voxels(map);
  values.assign(voxels.count(), 0);
  if (weights != nullptr) weights->assign(voxels.count(), 0);
  voxels.for_each_distance([&](std::size_t index, Distance distance) {
    values[index] = static_cast<float>(distance.value) / Distance::kOne;
    if (weights != nullptr) (*weights)[index] = distance.weight;
  });
}

}  // namespace

TsdfVolume::TsdfVolume(const Eigen::Vector3i& resolution)
    : map_(std::make_shared<BoxedMap>(resolution)) {}

void TsdfVolume::setSize(const Eigen::Vector3f& size) { map_->set_size(size); }

void TsdfVolume::setTsdfTruncDist(float distance) { map_->set_truncation(distance); }

const Eigen::Vector3f& TsdfVolume::getSize() const { return map_->size(); }

const Eigen::Vector3i& TsdfVolume::getResolution() const { return map_->resolution(); }

Eigen::Vector3f TsdfVolume::getVoxelSize() const {
  return getSize().cwiseQuotient(getResolution().cast<float>());
}

float TsdfVolume::getTsdfTruncDist() const { return map_->truncation(); }

void TsdfVolume::reset() { map_->clear(); }

DeviceArray<PointXYZ> TsdfVolume::fetchCloud(DeviceArray<PointXYZ>& cloud_buffer) const {
  return fetch_surface(*map_, Pieces::vertices, cloud_buffer);
}

std::vector<PointXYZ> TsdfVolume::host_points(bool connected26) const {
  std::vector<PointXYZ> points;
  if (connected26) {
    for (const Float3 p : HostVoxels(*map_).crossings()) points.emplace_back(p.x, p.y, p.z);
  } else {
    DeviceArray<PointXYZ> buffer;
    fetchCloud(buffer).download(points);
  }
  return points;
}

void TsdfVolume::fetchNormals(const DeviceArray<PointXYZ>& cloud,
                              DeviceArray<PointXYZ>& normals) const {
  normals_of(*map_, cloud, normals);
}

void TsdfVolume::fetchNormals(const DeviceArray<PointXYZ>& cloud,
                              DeviceArray<Normal>& normals) const {
  static_assert(sizeof(Normal) == 2 * sizeof(Float4));
  normals_of(*map_, cloud, normals);
}

const DeviceArray2D<int> TsdfVolume::data() const {
  const HostVoxels voxels(*map_);
  std::vector<Distance> dense(voxels.count());
  voxels.for_each_distance([&](std::size_t index, Distance distance) { dense[index] = distance; });
  return voxels.upload(dense.data());
}

void TsdfVolume::downloadTsdf(std::vector<float>& tsdf) const { download(*map_, tsdf, nullptr); }

void TsdfVolume::downloadTsdfAndWeighs(std::vector<float>& tsdf,
                                       std::vector<short>& weights) const {
  download(*map_, tsdf, &weights);
}

}  // namespace pcl::gpu
