// Device, Map and Tracker, written once over an executor. A file that instantiates them first
// includes that executor's loops for each stage.
#pragma once

#include <cmath>
#include <map>
#include <stdexcept>

#include "core/extent.hpp"
#include "device/cpu/helpers.hpp"
#include "engine/device.hpp"
#include "fusion/fuser.hpp"
#include "map/export.hpp"
#include "map/import.hpp"
#include "map/voxels_check.hpp"
#include "meshing/components.hpp"
#include "meshing/mesher.hpp"
#include "render/query.hpp"
#include "tracking/aligner.hpp"
#include "tracking/pair_aligner.hpp"

namespace voxweld::engine {

template <Executor E>
struct Engine final : Device, std::enable_shared_from_this<Engine<E>> {
  template <class... More>
  explicit Engine(int host_threads, More... more)
      : threads(host_threads),
        executor(host_threads, more...),
        fuser(executor),
        renderer(executor),
        mesher(executor) {}

  std::unique_ptr<Map> make_map(const MapOptions& options) override;
  std::unique_ptr<Tracker> make_tracker() override;
  std::unique_ptr<Matcher> make_matcher() override;

  Array<unsigned char> host_memory(std::size_t bytes) override {
    const auto scope = executor.enter();
    return executor.template mailbox<unsigned char>(bytes);
  }

  void copy_to_host(const char* name, const ImageView& image, void* cuda_stream,
                    unsigned char* to) override {
    const Extent extent(image);
    if (image.memory == Memory::host) {
      copy_with_helpers(threads, to, extent.start, extent.bytes);
      return;
    }
    const auto scope = executor.enter();
    typename E::Staging unused;
    executor.fetch(name, image, cuda_stream, unused, true);
    executor.download(to, extent.start, extent.bytes);
  }

  int threads;
  E executor;
  Fuser<E> fuser;
  Renderer<E> renderer;
  Mesher<E> mesher;
};

template <Executor E>
class TrackerOn;

template <Executor E>
class MapOn final : public Map {
 public:
  MapOn(std::shared_ptr<Engine<E>> engine, const MapOptions& options)
      : engine_(std::move(engine)),
        executor_(engine_->executor),
        voxels_(executor_, options.grid, options.initial_blocks, options.max_bytes),
        viewpoints_(options.grid.voxel_size) {}

  FusionResult fuse(std::span<const FrameAtPose> frames, Change change) override {
    const auto scope = executor_.enter();
    if (change != Change::remove) {
      for (const FrameAtPose& posed : frames) viewpoints_.add(posed.camera_to_world);
    }
    const FusionResult result = engine_->fuser.fuse(voxels_, frames, change);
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
          "depth range, or is removed already, or the map was carved since or saved by voxweld "
          "0.1. "
          "Only frames that were fused after the last carving can be removed");
    }
    if (voxels_.is_saturated()) {
      throw std::invalid_argument(
          "no frame can be removed exactly, since a voxel has reached its cap of 65,535 "
          "observations");
    }
  }

  [[nodiscard]] Fingerprint latest_frame() const override { return voxels_.ledger.latest(); }

  void erase(const Box& region) override {
    const auto scope = executor_.enter();
    voxels_.erase(region);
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
    const Mesh mesh = run_mesher(options.min_weight);
    if (options.min_component <= 1) return deliver(mesh, options.memory);
    return deliver(without_small_components(deliver(mesh, Memory::host), options.min_component),
                   options.memory);
  }

  Mesh mesh_blocks(std::span<const BlockKey> blocks, double min_weight, Memory memory) override {
    const auto scope = executor_.enter();
    return deliver(run_mesher(min_weight, blocks), memory);
  }

  [[nodiscard]] Revision revision() const override { return voxels_.store.revision(); }

  Changes changes_since(Revision revision) override {
    const auto scope = executor_.enter();
    return voxels_.changes_since(revision);
  }

  Voxels export_voxels() override {
    const auto scope = executor_.enter();
    Voxels all{voxels_.grid.voxel_size, voxels_.grid.truncation, {}, {}, {}, viewpoints_.poses()};
    all.removable = voxels_.ledger.sorted();
    export_blocks(executor_, voxels_.store, all);
    drop_unobserved_blocks(all);
    return all;
  }

  void import_voxels(const Voxels& voxels) override {
    const auto scope = executor_.enter();
    import_blocks(executor_, voxels_.store, voxels);
    for (const Pose& viewpoint : voxels.viewpoints) viewpoints_.add(viewpoint);
    for (const Fingerprint frame : voxels.removable) voxels_.ledger.add(frame);
    std::int32_t heaviest = 0;
    for (const Voxel& voxel : voxels.voxels) heaviest = std::max(heaviest, voxel.weight);
    voxels_.note_weight(heaviest);
  }

  [[nodiscard]] const Grid& grid() const override { return voxels_.grid; }
  [[nodiscard]] const Viewpoints& viewpoints() const override { return viewpoints_; }
  [[nodiscard]] std::size_t block_count() const override { return voxels_.store.count(); }
  [[nodiscard]] std::size_t memory_bytes() const override { return voxels_.store.bytes(); }

 private:
  friend class TrackerOn<E>;

  template <class... Blocks>
  Mesh run_mesher(double min_weight, Blocks... blocks) {
    const double steps = clamped(std::ceil(min_weight * kFullWeight), 1.0, kMaxWeight + 1.0);
    executor_.allow_spare(memory_bytes());
    Mesh mesh = engine_->mesher.extract(voxels_.store.view(), voxels_.grid.voxel_size,
                                        static_cast<int>(steps), blocks...);
    executor_.wait();
    return mesh;
  }

  Mesh deliver(const Mesh& mesh, Memory memory) {
    return {executor_.deliver(mesh.vertices, memory), executor_.deliver(mesh.normals, memory),
            executor_.deliver(mesh.colors, memory), executor_.deliver(mesh.triangles, memory)};
  }

  std::shared_ptr<Engine<E>> engine_;
  E& executor_;
  VoxelMap<E> voxels_;
  Viewpoints viewpoints_;
};

template <Executor E>
class TrackerOn final : public Tracker {
 public:
  explicit TrackerOn(std::shared_ptr<Engine<E>> engine)
      : engine_(std::move(engine)),
        executor_(engine_->executor),
        aligner_(executor_, engine_->renderer, engine_->fuser.placed_frame()) {}

  void load_frame(const CheckedFrame& frame, const Skew& skew) override {
    const auto scope = executor_.enter();
    reading_counts_.reset();
    is_masked_ = false;
    aligner_.load(frame, skew);
  }

  Alignment align(Map& map, const Pose& guess, AlignOptions options) override {
    const auto scope = executor_.enter();
    const Affine3d view = to_affine(guess);
    aligner_.align(own(map).voxels_, view, options);
    executor_.wait();
    return read_report(view);
  }

  Alignment align_and_fuse(Map& map, const Pose& guess, AlignOptions options,
                           Change change) override {
    const auto scope = executor_.enter();
    MapOn<E>& target = with_room_for_color(map);
    const Affine3d view = to_affine(guess);
    // A map that had to grow has fused nothing, so the frame goes through again.
    for (;;) {
      aligner_.align(target.voxels_, view, options);
      const bool done = fuse_placed(target, change);
      const Alignment alignment = read_report(view);
      if (!done) continue;
      if (alignment.fit.needs_no_second_look()) {
        record(target, alignment.fit.world_from_camera, change);
      }
      return alignment;
    }
  }

  void fuse(Map& map, const Affine3d& world_from_camera, Change change) override {
    const auto scope = executor_.enter();
    MapOn<E>& target = with_room_for_color(map);
    const PlacedFrame placed = PlacedFrame::from(
        aligner_.images(), GridPose::from(world_from_camera, target.voxels_.grid));
    executor_.upload(engine_->fuser.placed_frame(), &placed, 1);
    while (!fuse_placed(target, change)) {
    }
    record(target, world_from_camera, change);
  }

  FusionResult readings() override {
    return ReadingCounts(aligner_.images().readings).unpack(reading_counts());
  }

  void mask_frame(const MotionMask& mask) override {
    const auto scope = executor_.enter();
    aligner_.mask(mask);
    is_masked_ = true;
  }

  [[nodiscard]] int thumbnail_factor() const override { return aligner_.thumbnail_factor(); }

  Thumbnail frame_samples() override {
    const auto scope = executor_.enter();
    return aligner_.frame_samples();
  }

  Thumbnail frame_thumbnail() override {
    const auto scope = executor_.enter();
    return aligner_.frame_thumbnail();
  }

  Thumbnail map_thumbnail(Map& map, const Pose& camera_to_world) override {
    const auto scope = executor_.enter();
    return aligner_.map_thumbnail(own(map).voxels_, to_affine(camera_to_world));
  }

 private:
  MapOn<E>& own(Map& map) const {
    auto* const own_kind = dynamic_cast<MapOn<E>*>(&map);
    if (own_kind == nullptr || own_kind->engine_ != engine_) {
      throw std::invalid_argument("the map is on another device than the tracker");
    }
    return *own_kind;
  }

  MapOn<E>& with_room_for_color(Map& map) {
    MapOn<E>& target = own(map);
    try {
      if (aligner_.images().colors.data != nullptr) target.voxels_.store.add_color();
    } catch (const OutOfMemory&) {
      // The caller may free the frame's pixels next.
      aligner_.take_reading_counts();
      throw;
    }
    return target;
  }

  bool fuse_placed(MapOn<E>& map, Change change) {
    return engine_->fuser.fuse_placed(map.voxels_, aligner_.images().readings, change);
  }

  void record(MapOn<E>& map, const Affine3d& world_from_camera, Change change) {
    const Pose pose = to_pose(world_from_camera);
    if (change != Change::remove) map.viewpoints_.add(pose);
    // With another checksum, a masked frame cannot be removed as if it had gone in whole.
    const Word64 counts = reading_counts() ^ (is_masked_ ? Word64{1} << 63 : 0);
    Fuser<E>::record(map.voxels_, aligner_.images(), counts, pose, change);
  }

  Word64 reading_counts() {
    if (!reading_counts_) {
      const auto scope = executor_.enter();
      reading_counts_ = aligner_.take_reading_counts();
    }
    return *reading_counts_;
  }

  Alignment read_report(const Affine3d& world_from_view) {
    const AlignReport& report = aligner_.report();
    if (!reading_counts_) reading_counts_ = report.reading_counts;
    return {report.fit, information_of(report.hessian.values, world_from_view.rigid_inverse() *
                                                                  report.fit.world_from_camera)};
  }

  std::shared_ptr<Engine<E>> engine_;
  E& executor_;
  Aligner<E> aligner_;
  std::optional<Word64> reading_counts_;
  bool is_masked_ = false;
};

template <Executor E>
class MatcherOn final : public Matcher {
 public:
  explicit MatcherOn(std::shared_ptr<Engine<E>> engine)
      : engine_(std::move(engine)), aligner_(engine_->executor) {}

  void load(int slot, const Thumbnail& samples) override {
    const auto scope = engine_->executor.enter();
    aligner_.load(slot, samples);
  }

  Alignment align(int slot, const Pose& guess, const AlignOptions& options) override {
    const auto scope = engine_->executor.enter();
    const AlignReport& report = aligner_.align(slot, to_affine(guess), options);
    Fit fit = report.fit;
    fit.world_from_camera = fit.world_from_camera * to_affine(guess);
    return {fit, information_of(report.hessian.values, fit.world_from_camera)};
  }

 private:
  std::shared_ptr<Engine<E>> engine_;
  PairAligner<E> aligner_;
};

template <Executor E>
std::unique_ptr<Matcher> Engine<E>::make_matcher() {
  const auto scope = executor.enter();
  return std::make_unique<MatcherOn<E>>(this->shared_from_this());
}

template <Executor E>
std::unique_ptr<Map> Engine<E>::make_map(const MapOptions& options) {
  const auto scope = executor.enter();
  return std::make_unique<MapOn<E>>(this->shared_from_this(), options);
}

template <Executor E>
std::unique_ptr<Tracker> Engine<E>::make_tracker() {
  const auto scope = executor.enter();
  return std::make_unique<TrackerOn<E>>(this->shared_from_this());
}

}  // namespace voxweld::engine
