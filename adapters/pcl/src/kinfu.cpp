#include <pcl/gpu/kinfu/kinfu.h>

#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "box_tracker.hpp"
#include "conversions.hpp"
#include "gpu.hpp"
#include "messages.hpp"

namespace pcl::gpu {

using namespace voxweld::pcl_kinfu;

struct KinfuTracker::State {
  int rows = 0;
  int cols = 0;
  voxweld::Intrinsics intrinsics;
  double icp_depth = INFINITY;
  bool uses_icp = true;
  bool warned_of_colors = false;
  bool warned_of_hint = false;

  TsdfVolume volume{Eigen::Vector3i::Constant(512)};
  std::optional<ColorVolume> colors;
  BoxTracker tracker;
  /// Made on first use, since most frames are never shown.
  std::optional<RayCaster> caster;
};

KinfuTracker::KinfuTracker(int rows, int cols) : state_(std::make_unique<State>()) {
  require_image_size(rows, cols);
  state_->rows = rows;
  state_->cols = cols;
  setDepthIntrinsics(KINFU_DEFAULT_DEPTH_FOCAL_X, KINFU_DEFAULT_DEPTH_FOCAL_Y);
  setInitalCameraPose(Eigen::Affine3f(Eigen::Translation3f(1.5F, 1.5F, -0.3F)));
}

KinfuTracker::KinfuTracker(KinfuTracker&&) noexcept = default;
KinfuTracker& KinfuTracker::operator=(KinfuTracker&&) noexcept = default;
KinfuTracker::~KinfuTracker() = default;

int KinfuTracker::rows() const { return state_->rows; }

int KinfuTracker::cols() const { return state_->cols; }

void KinfuTracker::setDepthIntrinsics(float fx, float fy, float cx, float cy) {
  require(fx > 0 && fy > 0 && std::isfinite(fx + fy + cx + cy),
          "the intrinsics are fx={:g} fy={:g} cx={:g} cy={:g}, but must be finite, with positive "
          "focal lengths",
          fx, fy, cx, cy);
  const int middle_x = cols() / 2, middle_y = rows() / 2;
  state_->intrinsics = {fx, fy, cx == -1 ? middle_x - 0.5 : cx, cy == -1 ? middle_y - 0.5 : cy};
}

void KinfuTracker::getDepthIntrinsics(float& fx, float& fy, float& cx, float& cy) const {
  fx = static_cast<float>(state_->intrinsics.fx);
  fy = static_cast<float>(state_->intrinsics.fy);
  cx = static_cast<float>(state_->intrinsics.cx);
  cy = static_cast<float>(state_->intrinsics.cy);
}

void KinfuTracker::setInitalCameraPose(const Eigen::Affine3f& pose) {
  state_->tracker.restart(to_pose(pose));
  state_->volume.reset();
}

void KinfuTracker::setDepthTruncationForICP(float max_icp_distance) {
  require(!std::isnan(max_icp_distance), "the depth truncation for ICP is NaN");
  state_->icp_depth = max_icp_distance > 0 ? max_icp_distance : INFINITY;
}

void KinfuTracker::setIcpCorespFilteringParams(float distThreshold, float sineOfAngle) {
  require(std::abs(distThreshold - 0.1) < 1e-4 &&
              std::abs(sineOfAngle - std::sin(std::numbers::pi / 9)) < 5e-3,
          "setIcpCorespFilteringParams({:g}, {:g}) has no equivalent: the tracker sets its own "
          "limits, from the sensor's noise. Remove the call",
          distThreshold, sineOfAngle);
}

void KinfuTracker::setCameraMovementThreshold(float threshold) {
  require(threshold <= 0.001F,
          "setCameraMovementThreshold({:g}) has no equivalent: every tracked frame is fused. "
          "Remove the call",
          threshold);
  if (threshold > 0)
    warn("setCameraMovementThreshold has no effect: a camera that is still has its frames fused");
}

void KinfuTracker::initColorIntegration(int max_weight) {
  state_->colors.emplace(state_->volume, max_weight).reset();
}

void KinfuTracker::disableIcp() { state_->uses_icp = false; }

bool KinfuTracker::operator()(const DepthMap& depth, Eigen::Affine3f* hint) {
  if (hint != nullptr && !state_->uses_icp && !std::exchange(state_->warned_of_hint, true))
    warn("after disableIcp() a hint has no effect, as in PCL: frames are fused at the last pose");
  return take(depth, {}, hint);
}

bool KinfuTracker::operator()(const DepthMap& depth, const View& colors) {
  if (!state_->colors) {
    if (!std::exchange(state_->warned_of_colors, true))
      warn("colours are not fused before initColorIntegration(), as in PCL");
    return take(depth, {}, nullptr);
  }
  require(colors.rows() == rows() && colors.cols() == cols(),
          "the colour image is {}x{}, but the tracker was made for {}x{}", colors.cols(),
          colors.rows(), cols(), rows());
  return take(depth, colors, nullptr);
}

bool KinfuTracker::take(const DepthMap& depth, const View& colors, const Eigen::Affine3f* hint) {
  require(depth.rows() == rows() && depth.cols() == cols(),
          "the depth image is {}x{}, but the tracker was made for {}x{}", depth.cols(),
          depth.rows(), cols(), rows());
  BoxTracker::Input input{depth, state_->intrinsics, {}};
  if (!colors.empty()) {
    input.color = {as<const std::uint8_t>(colors.ptr()), cols(), rows(), 3, array_memory()};
    input.color.row_stride = static_cast<std::ptrdiff_t>(colors.step());
  }
  // The client may have assigned another volume.
  if (state_->colors) state_->colors->map_ = state_->volume.map_;
  BoxedMap& map = *state_->volume.map_;
  if (!state_->uses_icp) return state_->tracker.fuse_in_place(map, input);
  return state_->tracker.track(map, input,
                               hint != nullptr ? std::optional(to_pose(*hint)) : std::nullopt,
                               state_->icp_depth);
}

Eigen::Affine3f KinfuTracker::getCameraPose(int time) const {
  const auto& poses = state_->tracker.poses();
  return to_affine(time >= 0 && std::cmp_less(time, poses.size()) ? poses[time] : poses.back());
}

std::size_t KinfuTracker::getNumberOfPoses() const { return state_->tracker.poses().size(); }

const TsdfVolume& KinfuTracker::volume() const { return state_->volume; }

TsdfVolume& KinfuTracker::volume() { return state_->volume; }

const ColorVolume& KinfuTracker::colorVolume() const {
  require<std::logic_error>(state_->colors.has_value(),
                            "there is no colour volume before initColorIntegration()");
  return *state_->colors;
}

ColorVolume& KinfuTracker::colorVolume() {
  return const_cast<ColorVolume&>(std::as_const(*this).colorVolume());
}

const RayCaster& KinfuTracker::last_view() const {
  RayCaster& caster = state_->caster ? *state_->caster : state_->caster.emplace(rows(), cols());
  // Its setter would replace a principal point that is negative.
  getDepthIntrinsics(caster.fx_, caster.fy_, caster.cx_, caster.cy_);
  caster.run(volume(), getCameraPose());
  return caster;
}

void KinfuTracker::getImage(View& view) const {
  last_view().generateSceneView(view, getCameraPose().translation());
}

void KinfuTracker::getLastFrameCloud(DeviceArray2D<PointType>& cloud) const {
  convertMapToOranizedCloud(last_view().getVertexMap(), cloud);
}

void KinfuTracker::getLastFrameNormals(DeviceArray2D<NormalType>& normals) const {
  convertMapToOranizedCloud(last_view().getNormalMap(), normals);
}

}  // namespace pcl::gpu
