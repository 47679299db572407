#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "voxweld/array.hpp"
#include "voxweld/frame.hpp"
#include "voxweld/geometry.hpp"
#include "voxweld/mesh.hpp"
#include "voxweld/planning.hpp"
#include "voxweld/voxels.hpp"

namespace voxweld {

/// The library's version, such as "0.1.0".
std::string version();

struct Device {
  std::string name;  ///< "cpu" or "cuda:N", as VolumeOptions::device takes it.
  std::string description;
};

/// The CPU, then every GPU that this build can use.
std::vector<Device> devices();

struct VolumeOptions {
  double voxel_size = 0.01;
  /// Half the thickness of the band round a surface, in metres. By default 4 voxels.
  std::optional<double> truncation = std::nullopt;
  /// Nearer readings are dropped. 0 keeps those from one voxel on.
  double min_depth = 0;
  /// Farther readings are dropped; it may be infinite. 0 keeps those that are good enough to fuse:
  /// all within 4 m or 800 voxels, and smooth surfaces up to 2,000 voxels. Both counts grow in
  /// step with a focal length above 500 pixels.
  double max_depth = 0;
  /// "auto" (the first GPU that can run this build and has room, else the CPU), "cpu", "cuda" or
  /// "cuda:N".
  std::string device = "auto";
  /// CPU threads; 0 takes every core.
  int threads = 0;
  /// The most bytes that the map may take; 0 takes 90% of a GPU's memory, or a little under
  /// half of what the process has free on the host, since saving needs a copy.
  std::size_t max_memory = 0;
  /// Room to start with, in blocks. The map grows by itself, so this rarely matters.
  std::size_t initial_blocks = 16384;
  /// Vouches that all poses and maps that join this map share its world frame, so none is checked.
  bool same_world = false;
  /// The cell size of an occupancy grid to keep beside the surface; 0 keeps none.
  double free_space = 0;
  /// Where the volume's own origin lies in map coordinates such as UTM, which floats cannot hold.
  /// Poses, points and meshes count from there. Only a Model's files and a floor plan add it.
  std::array<double, 3> origin = {};
};

struct FusionOptions {
  /// Fades what a frame sees through. The map then depends on the order of its frames.
  bool carve = false;
};

struct FusionResult {
  std::int64_t readings = 0;  ///< Pixels or points with a reading.
  std::int64_t dropped = 0;   ///< Those among them outside the depth range.

  [[nodiscard]] double dropped_share() const {
    return readings > 0 ? static_cast<double>(dropped) / static_cast<double>(readings) : 0;
  }
};

struct MeshOptions {
  /// Voxels with less weight count as unobserved. One full observation weighs 1.
  double min_weight = 0;
  /// Connected pieces with fewer triangles are removed.
  std::size_t min_component = 0;
  /// Where the result is left.
  Memory memory = Memory::host;
};

/// The map as a camera sees it, by rows. A pixel that meets no surface is all zeros.
struct Rendering {
  int width = 0;
  int height = 0;
  Array<float> depth;
  Array<Point> normals;  ///< In the world's frame.
  Array<Color> colors;   ///< Empty if no colour was fused.
};

/// A field at some points. For query(), both are NaN where the map has no observation.
struct FieldSamples {
  Array<float> distances;  ///< Metres, positive in free space. query() ends at the truncation.
  Array<Point> gradients;
};

/// A sparse truncated signed distance field with colour. Once a call returns, its inputs are free
/// and its results are ready. Calls from several threads take turns.
class Volume {
 public:
  explicit Volume(const VolumeOptions& options = {});
  Volume(Volume&&) noexcept = default;
  Volume& operator=(Volume&&) noexcept = default;

  /// Without carving, the same frames in any order give the same geometry, bit for bit.
  /// Throws Error, and fuses nothing, if the default depth range would drop most of a map's first
  /// readings: the depth and the voxel size then have different units. So does the first call for a
  /// map that was tracked, if its pose is of another world frame.
  FusionResult integrate(const Frame& frame, const Pose& camera_to_world,
                         const FusionOptions& options = {});
  /// The same for many frames, and faster on a GPU.
  FusionResult integrate(std::span<const PosedFrame> frames, const FusionOptions& options = {});
  /// Leaves the geometry, bit for bit, as if this frame had not been fused at this pose. Colour is
  /// undone only to within rounding, and viewpoints stay. Throws std::invalid_argument, and changes
  /// nothing, for a frame that is not in the map with these readings, camera and pose; for one that
  /// carved or came before one that did; and once a voxel has reached kMaxWeight.
  FusionResult remove(const Frame& frame, const Pose& camera_to_world);
  /// The same for many frames. If one is refused, none is removed.
  FusionResult remove(std::span<const PosedFrame> frames);

  /// Fuses a LiDAR's scan, whose points are in the sensor's frame; zeros and NaN are no reading.
  /// The depth range limits their distance, by default to 2,000 voxels. It is as exact as
  /// integrate(). Carving fades only the occupancy grid. See Frame::cuda_stream for the stream.
  FusionResult integrate_points(std::span<const Point> points, const Pose& sensor_to_world,
                                const FusionOptions& options = {}, Memory memory = Memory::host,
                                void* cuda_stream = nullptr);
  /// As remove(), for the same points in the same order.
  FusionResult remove_points(std::span<const Point> points, const Pose& sensor_to_world,
                             Memory memory = Memory::host, void* cuda_stream = nullptr);
  /// Forgets the voxels and the cells whose centres lie in the region, and reuses their memory.
  /// If there were any, what was fused before can no longer be removed.
  void erase(const Region& region);

  /// Shows surfaces at any distance, whatever the depth range.
  [[nodiscard]] Rendering raycast(const Intrinsics& intrinsics, int width, int height,
                                  const Pose& camera_to_world, Memory memory = Memory::host) const;
  /// The result lies in the same memory as the points; see Frame::cuda_stream for the stream.
  [[nodiscard]] FieldSamples query(std::span<const Point> points, Memory memory = Memory::host,
                                   void* cuda_stream = nullptr) const;
  [[nodiscard]] Mesh extract_mesh(const MeshOptions& options = {}) const;
  /// The mesh's vertices.
  [[nodiscard]] PointCloud extract_cloud(const MeshOptions& options = {}) const;

  /// What has changed since a revision that an earlier call gave, or since 0. All patches together
  /// have the triangles of the whole mesh. On a GPU, the patches of one call share their memory.
  [[nodiscard]] MeshUpdates mesh_updates(std::uint64_t since, double min_weight = 0,
                                         Memory memory = Memory::host) const;

  // These three need VolumeOptions::free_space. Their memory and stream are as in query().
  [[nodiscard]] Array<Occupancy> occupancy(std::span<const Point> points,
                                           Memory memory = Memory::host,
                                           void* cuda_stream = nullptr) const;
  /// The distance to the centre of the nearest obstacle's cell, interpolated between cells, and its
  /// gradient. Many points in one call cost little more than one.
  [[nodiscard]] FieldSamples clearance(std::span<const Point> points,
                                       const ClearanceOptions& options = {},
                                       Memory memory = Memory::host,
                                       void* cuda_stream = nullptr) const;
  /// The same for the cells whose centres lie in a box.
  [[nodiscard]] ClearanceGrid clearance_grid(const std::array<double, 3>& low,
                                             const std::array<double, 3>& high,
                                             const ClearanceOptions& options = {},
                                             Memory memory = Memory::host) const;

  [[nodiscard]] Voxels export_voxels() const;
  /// Adds observations of the same sizes of voxel, band and cell, as if they were fused here.
  /// If they are of another world frame, it first aligns them with the map, and resamples them.
  /// Returns what takes their world to the map's. Throws Error, and changes nothing, if they fit
  /// nowhere: see docs/maps.md.
  Pose import_voxels(const Voxels& voxels);
  /// The same for another volume.
  Pose merge(const Volume& other) { return import_voxels(other.export_voxels()); }

  /// Throws Error if these poses are of another world frame, and fuses nothing. A few frames from
  /// all through a scan tell that more surely than its first, which integrate() then trusts.
  void check_world(std::span<const PosedFrame> frames);

  /// The file appears whole or not at all.
  void save(const std::filesystem::path& file) const;
  /// The file's voxel size, truncation, free space and origin replace those in `options`.
  static Volume load(const std::filesystem::path& file, VolumeOptions options = {});

  /// As given, with the truncation, the device, the thread count and the cap resolved.
  [[nodiscard]] const VolumeOptions& options() const;
  /// The GPUs that the choice of device passed over, and why; mostly empty.
  [[nodiscard]] const std::string& device_note() const;
  /// As Voxels::viewpoints.
  [[nodiscard]] std::vector<Pose> viewpoints() const;
  [[nodiscard]] std::size_t block_count() const;
  /// What the map takes now, as max_memory counts it.
  [[nodiscard]] std::size_t memory_bytes() const;

 private:
  friend class Scanner;
  friend class Slam;
  friend class TwoPass;
  struct State;
  explicit Volume(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

}  // namespace voxweld
