// Device, Tracker and Matcher, written once over an executor. A file that instantiates them first
// includes that executor's loops for each stage.
#pragma once

#include <stdexcept>

#include "core/extent.hpp"
#include "device/cpu/helpers.hpp"
#include "engine/device.hpp"
#include "engine/map_on.hpp"
#include "fusion/fuser.hpp"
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
class TrackerOn final : public Tracker {
 public:
  explicit TrackerOn(std::shared_ptr<Engine<E>> engine)
      : engine_(std::move(engine)),
        executor_(engine_->executor),
        aligner_(executor_, engine_->renderer, engine_->fuser.placed_frame()) {}

  void load_frame(const CheckedFrame& frame, const Skew& skew, Map* map,
                  const std::optional<Pose>& guess) override {
    const auto scope = executor_.enter();
    reading_counts_.reset();
    is_masked_ = false;
    aligner_.expect(frame);
    if (guess) aligner_.view(own(*map).voxels_, to_affine(*guess));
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
    // Only the host can find room for free space, and it must know the pose for that.
    if (target.free_space_) {
      aligner_.align(target.voxels_, view, options);
      executor_.wait();
      const Alignment alignment = read_report(view);
      if (alignment.fit.needs_no_second_look())
        fuse_at(target, alignment.fit.world_from_camera, change);
      return alignment;
    }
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
    fuse_at(with_room_for_color(map), world_from_camera, change);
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

  void fuse_at(MapOn<E>& map, const Affine3d& world_from_camera, Change change) {
    if (map.free_space_) map.free_space_->prepare(aligner_.images(), world_from_camera, change);
    const PlacedFrame placed =
        PlacedFrame::from(aligner_.images(), GridPose::from(world_from_camera, map.voxels_.grid));
    executor_.upload(engine_->fuser.placed_frame(), &placed, 1);
    while (!fuse_placed(map, change)) {
    }
    if (map.free_space_) map.free_space_->finish(change);
    record(map, world_from_camera, change);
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
