#pragma once

#include <span>
#include <vector>

#include "fusion/change.hpp"
#include "map/block_map.hpp"
#include "map/ledger.hpp"
#include "map/viewpoints.hpp"
#include "voxweld/volume.hpp"

namespace voxweld::engine {

struct MapOptions {
  Grid grid;
  std::size_t initial_blocks = VolumeOptions().initial_blocks;
  /// 0 sets no cap.
  std::size_t max_bytes = 0;
  /// As in VolumeOptions.
  double free_space = 0;
};

/// A sparse signed distance field on a Device, with the poses that saw it. Its arguments have been
/// checked, and every call has finished when it returns.
class Map {
 public:
  virtual ~Map() = default;

  /// Removal frees the blocks that it empties. A map without blocks is like a new one.
  virtual FusionResult fuse(std::span<const FrameAtPose> frames, Change change) = 0;
  /// Throws std::invalid_argument unless removing all of these would be exact.
  virtual void check_removal(std::span<const FrameAtPose> frames) = 0;
  /// Removal checks itself, as check_removal() does.
  virtual FusionResult fuse_points(const PointsAtPose& scan, Change change) = 0;
  /// Of the last frame that added a reading.
  [[nodiscard]] virtual Fingerprint latest_frame() const = 0;
  /// Clears the voxels whose centres lie in the region, and frees their blocks for reuse.
  virtual void erase(const Region& region) = 0;
  /// The same for the blocks that have not changed since that revision.
  virtual void erase_unchanged(Revision revision) = 0;

  virtual Rendering raycast(const Pinhole& camera, int width, int height,
                            const Pose& camera_to_world, Memory memory) = 0;
  virtual FieldSamples query(std::span<const Point> points, Memory memory, void* cuda_stream) = 0;
  virtual Mesh extract_mesh(const MeshOptions& options) = 0;
  virtual MeshUpdates mesh_updates(Revision since, double min_weight, Memory memory) = 0;
  /// Rises with every call that may have changed a voxel.
  [[nodiscard]] virtual Revision revision() const = 0;

  // These need free space.
  virtual Array<Occupancy> occupancy(std::span<const Point> points, Memory memory,
                                     void* cuda_stream) = 0;
  virtual FieldSamples clearance(std::span<const Point> points, const ClearanceOptions& options,
                                 Memory memory, void* cuda_stream) = 0;
  /// From the cell `low` to the cell `high`.
  virtual Array<float> clearance_grid(const Vec3i& low, const Vec3i& high,
                                      const ClearanceOptions& options, Memory memory) = 0;

  virtual Voxels export_voxels() = 0;
  /// A map without free space passes over theirs.
  virtual void import_voxels(const Voxels& voxels) = 0;

  [[nodiscard]] virtual const Grid& grid() const = 0;
  [[nodiscard]] virtual const Viewpoints& viewpoints() const = 0;
  [[nodiscard]] virtual std::size_t block_count() const = 0;
  [[nodiscard]] virtual std::size_t memory_bytes() const = 0;
};

}  // namespace voxweld::engine
