// What the benchmark needs of CUDA. For a volume on the CPU none of it touches a GPU.
#pragma once

#include <memory>
#include <vector>

#include "voxweld/volume.hpp"

namespace voxweld::bench {

/// Keeps copies of frames' images where a measurement wants them.
class FrameStore {
 public:
  enum class Place { pageable, pinned, gpu };

  explicit FrameStore(Place place) : place_(place) {}

  /// The frame's images are dense.
  Frame keep(Frame frame);

 private:
  void move_in(ImageView& image);

  Place place_;
  std::vector<std::shared_ptr<void>> images_;
};

inline bool on_gpu(const VolumeOptions& options) { return options.device != "cpu"; }

inline FrameStore::Place host_place(const VolumeOptions& options) {
  return on_gpu(options) ? FrameStore::Place::pinned : FrameStore::Place::pageable;
}

/// Waits for the whole device.
void synchronize(const VolumeOptions& options);

/// In use on the GPU by cudaMemGetInfo, or this process's resident memory.
double used_mib(const VolumeOptions& options);

}  // namespace voxweld::bench
