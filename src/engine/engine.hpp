// The engine, written once. An Executor supplies memory and loops; see backend/cpu/executor.hpp.
#pragma once

#include <exception>

#include "engine/aligner.hpp"
#include "meshing/components.hpp"
#include "meshing/mesher.hpp"

namespace voxweld {

template <class Executor>
class Engine final : public Backend {
 public:
  template <class... ExecutorArgs>
  explicit Engine(const VolumeOptions& options, ExecutorArgs... executor_args)
      : grid_{options.voxel_size, *options.truncation},
        executor_(executor_args...),
        store_(executor_, options.initial_blocks, options.max_memory),
        fuser_(executor_, store_, grid_),
        bounder_(executor_, grid_),
        aligner_(executor_, fuser_, bounder_, grid_),
        mesher_(executor_) {}

  FusionResult fuse(std::span<const FrameAtPose> frames, Change change) override {
    const auto scope = executor_.enter();
    try {
      return fuser_.fuse(frames, change);
    } catch (const OutOfMemory&) {
      // Memory for a later frame's images can run out after an earlier one has requested blocks.
      store_.abandon_pass();
      throw;
    }
  }

  void load_frame(const CheckedFrame& capture) override {
    const auto scope = executor_.enter();
    if (!capture.color.empty()) store_.add_color();
    aligner_.load(capture);
  }

  Alignment align(const Affine3d& guess, Policy policy, std::optional<Change> change) override {
    const auto scope = executor_.enter();
    Word64 reading_counts = 0;
    // A map that had to grow has fused nothing, so the frame goes through again.
    for (bool done = false; !done;) {
      aligner_.align(store_.view(), guess, policy);
      if (change) {
        fuser_.request_placed(aligner_.images().readings, *change);
        done = fuser_.update(*change).has_value();
      } else {
        executor_.wait();
        done = true;
      }
      reading_counts += aligner_.report().reading_counts;
    }
    const Fit fit = aligner_.report().fit;
    return {fit, ReadingCounts::unpack(reading_counts), change && fit.confident()};
  }

  Thumbnail frame_thumbnail() override {
    const auto scope = executor_.enter();
    return aligner_.frame_thumbnail();
  }

  Thumbnail map_thumbnail(const Affine3d& world_from_camera) override {
    const auto scope = executor_.enter();
    return aligner_.map_thumbnail(store_.view(), world_from_camera);
  }

  Rendering raycast(const Pinhole& camera, int width, int height, const Affine3d& world_from_camera,
                    Memory memory) override {
    const auto scope = executor_.enter();
    const BlockMap map = store_.view();
    const std::size_t pixels = static_cast<std::size_t>(width) * static_cast<std::size_t>(height);
    const auto depths = executor_.template temporary<float>(pixels);
    const auto normals = executor_.template temporary<Point>(pixels);
    const auto colors = executor_.template temporary<Color>(map.has_color ? pixels : 0);
    const RayCamera view = bounder_.bound(map, camera, width, height, world_from_camera,
                                          static_cast<float>(kMaxRangeVoxels * grid_.voxel_size));
    executor_.cast_rays(RenderView{view, dense_image(depths.data(), width, height),
                                   dense_image(as_vectors(normals), width, height),
                                   dense_image(as_vectors(colors), width, height)});
    executor_.wait();
    return {width, height, executor_.deliver(depths, memory), executor_.deliver(normals, memory),
            executor_.deliver(colors, memory)};
  }

  FieldSamples query(std::span<const Point> points, Memory memory, void* cuda_stream) override {
    const auto scope = executor_.enter();
    const Array<Point> own_points = executor_.receive(points, memory, cuda_stream);
    const auto distances = executor_.template temporary<float>(points.size());
    const auto gradients = executor_.template temporary<Point>(points.size());
    executor_.for_each(SampleField{static_cast<std::uint32_t>(points.size()), store_.view(), grid_,
                                   as_vectors(own_points), distances.data(),
                                   as_vectors(gradients)});
    executor_.wait();
    return {executor_.deliver(distances, memory), executor_.deliver(gradients, memory)};
  }

  Mesh extract_mesh(const MeshOptions& options) override {
    const auto scope = executor_.enter();
    const double min_weight =
        clamped(std::ceil(options.min_weight * kFullWeight), 1.0, kMaxWeight + 1.0);
    executor_.allow_spare(store_.bytes());
    const Mesh mesh =
        mesher_.extract(store_.view(), grid_.voxel_size, static_cast<int>(min_weight));
    executor_.wait();
    if (options.min_component <= 1) return deliver(mesh, options.memory);
    return deliver(without_small_components(deliver(mesh, Memory::host), options.min_component),
                   options.memory);
  }

  void export_voxels(Voxels& voxels) override {
    const auto scope = executor_.enter();
    export_blocks(executor_, store_, voxels);
  }

  void import_voxels(const Voxels& voxels) override {
    const auto scope = executor_.enter();
    import_blocks(executor_, store_, voxels);
  }

  [[nodiscard]] std::size_t block_count() const override { return store_.count(); }
  [[nodiscard]] std::size_t memory_bytes() const override { return store_.bytes(); }

 private:
  Mesh deliver(const Mesh& mesh, Memory memory) {
    return {executor_.deliver(mesh.vertices, memory), executor_.deliver(mesh.normals, memory),
            executor_.deliver(mesh.colors, memory), executor_.deliver(mesh.triangles, memory)};
  }

  Grid grid_;
  Executor executor_;
  BlockStore<Executor> store_;
  Fuser<Executor> fuser_;
  RayBounder<Executor> bounder_;
  Aligner<Executor> aligner_;
  Mesher<Executor> mesher_;
};

}  // namespace voxweld
