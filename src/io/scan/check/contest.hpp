#pragma once

#include <cstddef>
#include <span>

#include "io/scan/check/evidence.hpp"

// No threshold on the gap tells rough poses from a wrong focal length. So a mistake is found by
// mending it: the frames must then agree clearly better than they did.
namespace voxweld::scan_io {

struct Trial {
  Hypothesis hypothesis;
  /// The logarithm of the factor by which the gap shrinks, averaged over the pairs.
  double gain = 0;
  /// Whether that is more than chance gives.
  bool is_clear = false;
};

/// Enough to rank hypotheses.
inline constexpr std::size_t kRoughPoints = kSamplePoints / 4;
/// A gain that is worth a closer look.
inline constexpr double kPromisingGain = 0.15;

/// A mistake that has a size.
struct Fault {
  void (*apply)(Hypothesis&, double amount);
  /// Tried with either sign, before the best is refined.
  std::span<const double> amounts;
  double resolution;
  /// Less than this is no mistake.
  double least;
};

/// Measures hypotheses against a base.
class Contest {
 public:
  Contest(const Evidence& evidence, const Hypothesis& base);

  [[nodiscard]] const Hypothesis& base() const { return base_; }
  [[nodiscard]] const Fit& fit() const { return fine_.fit; }

  /// From kRoughPoints, and from all points.
  [[nodiscard]] Trial rough(const Hypothesis& other) const { return measure(other, rough_); }
  [[nodiscard]] Trial fine(const Hypothesis& other) const { return measure(other, fine_); }

  /// `start` with the size of the fault that fits best, or with no gain if none is promising.
  [[nodiscard]] Trial search(const Hypothesis& start, const Fault& fault) const;
  /// The same, near this amount.
  [[nodiscard]] Trial refine(const Hypothesis& start, const Fault& fault, double amount) const;

 private:
  struct Baseline {
    std::size_t points;
    Fit fit;
    // Stands in where only one side overlaps. Look-alike views, as of a corridor, then favour
    // neither a hypothesis that piles them up nor one that pulls them apart.
    Fit at_rest;
  };

  [[nodiscard]] Baseline baseline(std::size_t points) const;
  [[nodiscard]] Trial measure(const Hypothesis& other, const Baseline& base) const;

  const Evidence& evidence_;
  Hypothesis base_;
  Baseline rough_;
  Baseline fine_;
};

}  // namespace voxweld::scan_io
