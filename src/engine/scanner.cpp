#include "voxweld/scanner.hpp"

#include "engine/search.hpp"
#include "engine/volume_state.hpp"
#include "map/voxels_check.hpp"

namespace voxweld {
namespace {

/// Where the camera should be next, from where it has been.
class MotionPrior {
 public:
  /// Whether the camera was seen recently enough to be near where it was.
  [[nodiscard]] bool fresh() const { return seen_ && missed_ <= kMaxMissedFrames; }
  [[nodiscard]] const Pose& last() const { return last_; }
  [[nodiscard]] Pose predict() const { return fresh() ? coasting_ * velocity_ : last_; }

  void miss() {
    coasting_ = predict();
    if (fresh()) ++missed_;
  }

  /// `continues` says that the camera came here from the last pose in the ordinary way.
  void observe(const Pose& pose, bool continues) {
    if (!continues) {
      velocity_ = {};
    } else if (missed_ == 0) {
      const Pose step = last_.inverse() * pose;
      velocity_ =
          Pose::from_rotation_vector(damped(step.translation()), damped(step.rotation_vector()));
    }
    last_ = coasting_ = pose;
    seen_ = true;
    missed_ = 0;
  }

 private:
  static constexpr int kMaxMissedFrames = 3;

  // Without damping, a direction that nothing holds would run away.
  static std::array<double, 3> damped(const std::array<double, 3>& v) {
    constexpr double kKept = 0.97;
    return {kKept * v[0], kKept * v[1], kKept * v[2]};
  }

  bool seen_ = false;
  int missed_ = 0;
  Pose last_;
  Pose coasting_;
  Pose velocity_;
};

/// Whether colour that claims to be registered is: see add_outline().
class RegistrationCheck {
 public:
  void observe(const Fit& fit) {
    constexpr float kKept = 0.999F;
    on_outlines_ = kKept * on_outlines_ + fit.on_outlines;
    off_outlines_ = kKept * off_outlines_ + fit.off_outlines;
  }

  [[nodiscard]] ColorRole role(const CheckedFrame& capture) const {
    constexpr float kMinRatio = 1.1F;
    constexpr float kMinEvidence = 2e-3F;
    return capture.color_is_registered && on_outlines_ > kMinRatio * off_outlines_ + kMinEvidence
               ? ColorRole::leading
               : ColorRole::supporting;
  }

 private:
  float on_outlines_ = 0;
  float off_outlines_ = 0;
};

/// Whether fused frames have lately shown much in front of the map, as a passer-by does.
class MovementCheck {
 public:
  void observe(const Fit& fit) {
    constexpr float kKept = 0.8F;
    occluder_share_ = kKept * occluder_share_ + (1 - kKept) * fit.occluder_share;
  }

  [[nodiscard]] bool seen() const { return occluder_share_ > kStaticShare; }

 private:
  /// Hand-held scans of still rooms stay below this.
  static constexpr float kStaticShare = 0.03F;

  float occluder_share_ = 0;
};

}  // namespace

struct Scanner::State {
  std::shared_ptr<Volume::State> volume;
  Change change;
  Search search;
  MotionPrior prior = {};
  RegistrationCheck registration = {};
  MovementCheck movement = {};
  bool lost = false;

  TrackResult track(const CheckedFrame& capture, const std::optional<Pose>& hint) {
    Backend& backend = *volume->backend;
    const bool map_is_empty = backend.block_count() == 0;
    const bool has_prior = hint || prior.fresh();
    const Pose guess = hint ? *hint : prior.predict();
    const Policy policy{registration.role(capture), movement.seen()};

    backend.load_frame(capture);
    const Alignment first =
        backend.align(to_affine(guess), policy, has_prior ? std::optional(change) : std::nullopt);
    if (first.fused) return accept(first.fit, first.readings, status_of(first.fit));
    if (first.fit.usable_share < Fit::kMinUsableShare) return reject(first, TrackStatus::no_depth);

    const auto fuse = [&](const Fit& fit, TrackStatus status) {
      const FrameAtPose posed{capture, fit.world_from_camera};
      return accept(fit, backend.fuse({&posed, 1}, change), status);
    };
    if (map_is_empty) return fuse(first.fit, TrackStatus::started);
    if (has_prior) {
      if (const auto fit = search.nearby(first.fit, policy, {guess, prior.last()})) {
        return fuse(*fit, status_of(*fit));
      }
    }
    if (const auto fit = search.anywhere(volume->viewpoints, prior.last(), policy)) {
      return fuse(*fit, TrackStatus::relocalized);
    }
    return reject(first, TrackStatus::lost);
  }

  [[nodiscard]] TrackStatus status_of(const Fit& fit) const {
    if (fit.degenerate) return TrackStatus::degenerate;
    return lost ? TrackStatus::relocalized : TrackStatus::tracked;
  }

  TrackResult accept(const Fit& fit, const FusionResult& readings, TrackStatus status) {
    const Pose pose = to_pose(fit.world_from_camera);
    prior.observe(pose, prior.fresh() && status != TrackStatus::relocalized);
    volume->viewpoints.add(pose);
    search.forget_views();
    registration.observe(fit);
    movement.observe(fit);
    lost = false;
    return {status, pose, fit.inlier_share, fit.residual, readings};
  }

  TrackResult reject(const Alignment& first, TrackStatus status) {
    prior.miss();
    lost |= status == TrackStatus::lost;
    return {status, std::nullopt, first.fit.inlier_share, first.fit.residual, first.readings};
  }
};

std::string_view to_string(TrackStatus status) {
  constexpr std::string_view kNames[] = {"started",     "tracked", "degenerate",
                                         "relocalized", "lost",    "no_depth"};
  return kNames[static_cast<int>(status)];
}

Scanner::Scanner(Volume& volume, const ScannerOptions& options)
    : state_(new State{volume.state_, options.carve ? Change::add_and_carve : Change::add,
                       Search(*volume.state_->backend)}) {}

Scanner::Scanner(Scanner&&) noexcept = default;
Scanner& Scanner::operator=(Scanner&&) noexcept = default;
Scanner::~Scanner() = default;

TrackResult Scanner::track(const Frame& frame, const std::optional<Pose>& hint) {
  Volume::State& volume = *state_->volume;
  const CheckedFrame capture = check_frame(frame, volume.options);
  if (hint) check_position(*hint, volume.grid);
  const std::lock_guard lock(volume.mutex);
  return state_->track(capture, hint);
}

}  // namespace voxweld
