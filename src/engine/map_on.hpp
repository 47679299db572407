// Map, written once over an executor.
#pragma once

#include <cmath>
#include <map>
#include <memory>
#include <stdexcept>

#include "core/lidar_axes.hpp"
#include "engine/map.hpp"
#include "fields/clearance.hpp"
#include "fields/free_space.hpp"
#include "fusion/beam_fuser.hpp"
#include "map/export.hpp"
#include "map/import.hpp"
#include "map/voxels_check.hpp"
#include "meshing/components.hpp"
#include "meshing/patches.hpp"
#include "render/query.hpp"

namespace voxweld::engine {

template <Executor E>
struct Engine;

template <Executor E>
class TrackerOn;

template <Executor E>
class MapOn final : public Map {
 public:
  MapOn(std::shared_ptr<Engine<E>> engine, const MapOptions& options)
      : engine_(std::move(engine)),
        executor_(engine_->executor),
        cap_{options.max_bytes},
        free_space_(options.free_space > 0
                        ? std::make_unique<FreeSpace<E>>(executor_, options.free_space, cap_)
                        : nullptr),
        voxels_(executor_, options.grid, options.initial_blocks, cap_),
        viewpoints_(options.grid.voxel_size) {}

  FusionResult fuse(std::span<const FrameAtPose> frames, Change change) override {
    const auto scope = executor_.enter();
    if (change != Change::remove) {
      for (const FrameAtPose& posed : frames) viewpoints_.add(posed.camera_to_world);
    }
    const FusionResult result = free_space_
                                    ? fuse_with_free_space(frames, change)
                                    : engine_->fuser.fuse(voxels_, frames, change, [](auto&) {});
    if (change == Change::remove && block_count() == 0) viewpoints_.clear();
    return result;
  }

  void check_removal(std::span<const FrameAtPose> frames) override {
    const auto scope = executor_.enter();
    std::map<Fingerprint, std::size_t> asked;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const auto frame = engine_->fuser.identify(voxels_.grid, frames[i]);
      if (!frame || ++asked[*frame] <= voxels_.ledger.count(*frame)) continue;
      throw std::invalid_argument(
          (frames.size() > 1 ? "frame " + std::to_string(i) : "the frame") +
          " cannot be removed exactly: it was not fused with this depth, weight, camera, pose and "
          "depth range, or is removed already, or the map was carved or erased since, or saved by "
          "voxweld 0.1. Only frames that were fused after the last carving can be removed");
    }
    check_saturation();
  }

  FusionResult fuse_points(const PointsAtPose& scan, Change change) override {
    const auto scope = executor_.enter();
    BeamFuser fuser(executor_, voxels_.grid, scan);
    if (fuser.readings.readings == fuser.readings.dropped) return fuser.readings;
    if (change == Change::remove) {
      if (voxels_.ledger.count(fuser.identity) == 0) {
        throw std::invalid_argument(
            "the scan cannot be removed exactly: it was not fused with these points, pose and "
            "depth "
            "range, or is removed already, or the map was carved or erased since");
      }
      check_saturation();
    }
    if (free_space_) free_space_->prepare(fuser.beams, to_affine(scan.sensor_to_world), change);
    fuser.fuse(voxels_, change);
    if (free_space_) free_space_->finish(change);
    if (change != Change::remove) viewpoints_.add(scan.sensor_to_world * camera_in_lidar());
    if (block_count() == 0) viewpoints_.clear();
    return fuser.readings;
  }

  [[nodiscard]] Fingerprint latest_frame() const override { return voxels_.ledger.latest(); }

  void erase(const Region& region) override {
    const auto scope = executor_.enter();
    voxels_.erase(region);
    if (free_space_ && free_space_->cells.erase(region)) voxels_.ledger.clear();
    block_count() == 0 ? viewpoints_.clear() : viewpoints_.erase(region);
  }

  void erase_unchanged(Revision revision) override {
    const auto scope = executor_.enter();
    voxels_.erase_unchanged(revision);
    // Nothing says which of them saw what is left.
    viewpoints_.clear();
  }

  Rendering raycast(const Pinhole& camera, int width, int height, const Pose& camera_to_world,
                    Memory memory) override {
    const auto scope = executor_.enter();
    const Rendering view =
        engine_->renderer.render(voxels_, camera, width, height, to_affine(camera_to_world));
    executor_.wait();
    return {width, height, executor_.deliver(view.depth, memory),
            executor_.deliver(view.normals, memory), executor_.deliver(view.colors, memory)};
  }

  FieldSamples query(std::span<const Point> points, Memory memory, void* cuda_stream) override {
    const auto scope = executor_.enter();
    const Array<Point> own_points = executor_.receive(points, memory, cuda_stream);
    const auto distances = executor_.template temporary<float>(points.size());
    const auto gradients = executor_.template temporary<Point>(points.size());
    executor_.for_each(SampleField{static_cast<std::uint32_t>(points.size()), voxels_.store.view(),
                                   voxels_.grid, as_vectors(own_points.data()), distances.data(),
                                   as_vectors(gradients.data())});
    executor_.wait();
    return {executor_.deliver(distances, memory), executor_.deliver(gradients, memory)};
  }

  Mesh extract_mesh(const MeshOptions& options) override {
    const auto scope = executor_.enter();
    executor_.allow_spare(memory_bytes());
    const Mesh mesh = engine_->mesher.extract(voxels_.store.view(), voxels_.grid.voxel_size,
                                              weight_steps(options.min_weight));
    executor_.wait();
    if (options.min_component <= 1) return deliver(mesh, options.memory);
    return deliver(without_small_components(deliver(mesh, Memory::host), options.min_component),
                   options.memory);
  }

  MeshUpdates mesh_updates(Revision since, double min_weight, Memory memory) override {
    const auto scope = executor_.enter();
    executor_.allow_spare(memory_bytes());
    return Patcher(executor_, engine_->mesher)
        .updates(voxels_, since, weight_steps(min_weight), memory);
  }

  [[nodiscard]] Revision revision() const override { return voxels_.store.revision(); }

  Array<Occupancy> occupancy(std::span<const Point> points, Memory memory,
                             void* cuda_stream) override {
    const auto scope = executor_.enter();
    const Array<Point> own_points = executor_.receive(points, memory, cuda_stream);
    const auto states = executor_.template temporary<Occupancy>(points.size());
    const VoxelMap<E>& cells = free_space_->cells;
    executor_.for_each(SampleOccupancy{static_cast<std::uint32_t>(points.size()),
                                       cells.store.view(), cells.grid.voxel_size,
                                       as_vectors(own_points.data()), states.data()});
    executor_.wait();
    return executor_.deliver(states, memory);
  }

  FieldSamples clearance(std::span<const Point> points, const ClearanceOptions& options,
                         Memory memory, void* cuda_stream) override {
    const auto scope = executor_.enter();
    const auto [distances, gradients] =
        clearance_with(options).at_points(executor_.receive(points, memory, cuda_stream));
    executor_.wait();
    return {executor_.deliver(distances, memory), executor_.deliver(gradients, memory)};
  }

  Array<float> clearance_grid(const Vec3i& low, const Vec3i& high, const ClearanceOptions& options,
                              Memory memory) override {
    const auto scope = executor_.enter();
    const Array<float> distances = clearance_with(options).in_box({low, high});
    executor_.wait();
    return executor_.deliver(distances, memory);
  }

  Voxels export_voxels() override {
    const auto scope = executor_.enter();
    Voxels all = exported(voxels_);
    all.viewpoints = viewpoints_.poses();
    all.removable = voxels_.ledger.sorted();
    if (free_space_) {
      Voxels cells = exported(free_space_->cells);
      all.free_space = {cells.voxel_size, std::move(cells.blocks), std::move(cells.voxels)};
    }
    return all;
  }

  void import_voxels(const Voxels& voxels) override {
    const auto scope = executor_.enter();
    BlockImport surface(executor_, voxels_, {voxels.blocks, voxels.voxels, voxels.colors});
    if (const OccupancyGrid& grid = voxels.free_space; free_space_)
      BlockImport(executor_, free_space_->cells, {grid.blocks, grid.cells, {}}).add();
    surface.add();
    for (const Pose& viewpoint : voxels.viewpoints) viewpoints_.add(viewpoint);
    for (const Fingerprint frame : voxels.removable) voxels_.ledger.add(frame);
  }

  [[nodiscard]] const Grid& grid() const override { return voxels_.grid; }
  [[nodiscard]] const Viewpoints& viewpoints() const override { return viewpoints_; }
  [[nodiscard]] std::size_t block_count() const override { return voxels_.store.count(); }
  [[nodiscard]] std::size_t memory_bytes() const override { return cap_.used_bytes; }

 private:
  friend class TrackerOn<E>;

  static int weight_steps(double min_weight) {
    return static_cast<int>(clamped(std::ceil(min_weight * kFullWeight), 1.0, kMaxWeight + 1.0));
  }

  FusionResult fuse_with_free_space(std::span<const FrameAtPose> frames, Change change) {
    FusionResult total;
    for (const FrameAtPose& posed : frames) {
      const FusionResult result =
          engine_->fuser.fuse(voxels_, {&posed, 1}, change, [&](const Images& images) {
            free_space_->prepare(images, to_affine(posed.camera_to_world), change);
          });
      free_space_->finish(change);
      total = {total.readings + result.readings, total.dropped + result.dropped};
    }
    return total;
  }

  void check_saturation() {
    if (voxels_.is_saturated() || (free_space_ && free_space_->cells.is_saturated())) {
      throw std::invalid_argument(
          "no frame can be removed exactly, since a voxel has reached its cap of 65,535 "
          "observations");
    }
  }

  Clearance<E> clearance_with(const ClearanceOptions& options) {
    const VoxelMap<E>& cells = free_space_->cells;
    return {executor_, cells.store.view(), cells.grid.voxel_size, options};
  }

  Voxels exported(const VoxelMap<E>& map) {
    Voxels all{map.grid.voxel_size, map.grid.truncation, {}, {}, {}, {}};
    export_blocks(executor_, map.store, all);
    drop_unobserved_blocks(all);
    return all;
  }

  Mesh deliver(const Mesh& mesh, Memory memory) {
    return {executor_.deliver(mesh.vertices, memory), executor_.deliver(mesh.normals, memory),
            executor_.deliver(mesh.colors, memory), executor_.deliver(mesh.triangles, memory)};
  }

  std::shared_ptr<Engine<E>> engine_;
  E& executor_;
  MemoryCap cap_;
  /// Null if the map keeps none.
  std::unique_ptr<FreeSpace<E>> free_space_;
  VoxelMap<E> voxels_;
  Viewpoints viewpoints_;
};

}  // namespace voxweld::engine
