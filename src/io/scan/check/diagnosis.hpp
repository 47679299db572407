#pragma once

#include <optional>

#include "io/scan/check/evidence.hpp"

namespace voxweld::scan_io {

enum class Finding {
  agree,            ///< As given.
  no_overlap,       ///< Nothing speaks for the input, or against it.
  other_reading,    ///< Another convention or scale fits, or both, and nothing else does.
  unclear_reading,  ///< Another fits better, but not well, or two do and give different worlds.
  focal_length,
  principal_point,
  shift,
  poses,  ///< They disagree, and nothing that was tried mends that.
};

struct Diagnosis {
  Finding finding = Finding::no_overlap;
  /// What fits best, and a convention that fits as well.
  Hypothesis best = {};
  std::optional<PoseConvention> rival = std::nullopt;
  /// The typical gaps, where the frames overlap.
  std::optional<double> given_gap = std::nullopt;
  std::optional<double> best_gap = std::nullopt;
};

/// A quick look: the typical gap, unless something calls for diagnose().
std::optional<double> gap_if_unsuspicious(const Evidence& evidence, const PoseConvention& given,
                                          std::size_t threads);

/// Tests the poses in the `given` convention against the mistakes that people make.
Diagnosis diagnose(const Evidence& evidence, const PoseConvention& given, bool has_quaternions);

/// The hypothesis, with the scale near its own that fits best.
Hypothesis with_best_scale(const Evidence& evidence, const Hypothesis& hypothesis);
/// Whether the frames agree less at a much larger scale, and at a much smaller one.
bool confirms_scale(const Evidence& evidence, const Hypothesis& hypothesis);
bool fits_better(const Evidence& evidence, const Hypothesis& one, const Hypothesis& other);

}  // namespace voxweld::scan_io
