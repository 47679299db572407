// What Volume and Scanner ask of a device.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "frame/checked_frame.hpp"
#include "tracking/solver.hpp"
#include "tracking/thumbnail.hpp"
#include "voxweld/volume.hpp"

namespace voxweld {

enum class Change { add, add_and_carve, remove };

struct FrameAtPose {
  CheckedFrame capture;
  Affine3d world_from_camera;
};

struct Alignment {
  Fit fit;
  FusionResult readings;
  bool fused;
};

/// Its arguments have been checked, and one thread calls it at a time.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual FusionResult fuse(std::span<const FrameAtPose> frames, Change change) = 0;

  /// Starts to prepare a frame for the calls below. Its pixels stay in use until align() returns.
  virtual void load_frame(const CheckedFrame& capture) = 0;
  /// Aligns the loaded frame with the map's view from `guess`. Given a change, it also fuses the
  /// frame if the fit is confident, without coming back to the host in between.
  virtual Alignment align(const Affine3d& guess, Policy policy, std::optional<Change> change) = 0;
  virtual Thumbnail frame_thumbnail() = 0;
  /// The map through the loaded frame's camera.
  virtual Thumbnail map_thumbnail(const Affine3d& world_from_camera) = 0;

  virtual Rendering raycast(const Pinhole& camera, int width, int height,
                            const Affine3d& world_from_camera, Memory memory) = 0;
  virtual FieldSamples query(std::span<const Point> points, Memory memory, void* cuda_stream) = 0;
  virtual Mesh extract_mesh(const MeshOptions& options) = 0;

  /// These two leave the grid and the viewpoints to the caller.
  virtual void export_voxels(Voxels& voxels) = 0;
  virtual void import_voxels(const Voxels& voxels) = 0;

  [[nodiscard]] virtual std::size_t block_count() const = 0;
  [[nodiscard]] virtual std::size_t memory_bytes() const = 0;
};

/// `options` are resolved, as Volume::options() gives them.
std::unique_ptr<Backend> make_cpu_backend(const VolumeOptions& options);
std::unique_ptr<Backend> make_cuda_backend(const VolumeOptions& options, int ordinal);

Device cpu_device();

struct CudaDevices {
  std::vector<Device> usable;
  std::string why_none;
};
CudaDevices cuda_devices();

}  // namespace voxweld
