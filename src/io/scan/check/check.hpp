#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/scan/check/diagnosis.hpp"
#include "voxweld/scan.hpp"

// Checks depth, intrinsics and poses against each other, by warping a few frames into one another.
namespace voxweld::scan_io {

struct CheckInput {
  /// As stored, for every frame.
  std::span<const std::optional<Pose>> poses;
  /// The positions that may be sampled, ascending; all if empty.
  std::span<const std::size_t> among = {};
  /// The frames at these positions, or nothing for those that cannot be read.
  std::function<std::vector<std::optional<DepthSample>>(std::span<const std::size_t>)> sample;

  PoseConvention convention = {};
  /// Whether the poses were stored with quaternions, whose w may be first.
  bool has_quaternions = false;
  /// Those that the samples have.
  Intrinsics intrinsics = {};
  double depth_scale = 1;
  /// What is stated is checked, but never corrected.
  bool convention_is_stated = false;
  bool depth_scale_is_stated = false;
  /// Other intrinsics that the caller suspects to be the right ones.
  std::optional<Intrinsics> rival_intrinsics = std::nullopt;
  std::size_t threads = 1;
};

struct CheckResult {
  Finding finding = Finding::no_overlap;
  /// The cause and the way out, if the input is wrong and cannot be corrected.
  Message refusal;
  /// Whether that cause lies in the camera or the depth scale, and so not in the poses.
  bool blames_camera = false;

  /// The input's, or else the corrected ones.
  PoseConvention convention;
  double depth_scale = 1;
  /// A sentence for each.
  std::vector<std::string> corrections;
  /// The typical gap between the frames, as a share of their depth. Nothing if none overlap.
  std::optional<double> gap;

  /// Whether the frames would clearly disagree at a much larger or smaller depth scale.
  bool confirms_scale = false;
  bool rules_out_rival = false;
};

CheckResult check_frames(const CheckInput& input);

}  // namespace voxweld::scan_io
