// Whether two scans show one place, by all the views that a motion makes them share.
#pragma once

#include "tracking/fit.hpp"

namespace voxweld {

/// Each view alone fits many a corner. Where colour shows that it is this one, some furniture may
/// have moved. Without colour next to nothing may differ, since rooms are much alike.
class Vote {
 public:
  /// For a view that settled this separation from where the motion put it. Returns its approval.
  bool add(const Fit& fit, double shift) {
    if (fit.overlap_share < kLeastOverlap) return false;
    const float weight = fit.overlap_share;
    const bool approves = fit.inlier_share > Thresholds::Confident::kAgreement &&
                          fit.correlation > Thresholds::Anywhere::kCorrelation &&
                          shift < kMostShift;
    views_ += weight;
    approving_ += approves ? weight : 0;
    // It is 1 where either side is plain.
    colored_ += approves && fit.correlation < 1 ? weight : 0;
    outliers_ += weight * (1 - fit.inlier_share);
    seen_through_ += weight * fit.seen_through_share;
    return approves;
  }

  /// How many whole views approve.
  [[nodiscard]] float approving() const { return approving_; }
  [[nodiscard]] bool rests_on_color() const { return colored_ > approving_ / 2; }

  [[nodiscard]] bool passes() const {
    return approving_ > kLeastApproval * views_ &&
           (rests_on_color() ? outliers_ < kMostMoved * views_
                             : (outliers_ < kMostOutliers * views_ &&
                                seen_through_ < kMostSeenThrough * views_));
  }

  /// A view that has less in common with the other scan has no say.
  static constexpr float kLeastOverlap = 0.3F;

 private:
  /// Each scan has drifted.
  static constexpr double kMostShift = 0.1;
  static constexpr float kLeastApproval = 0.7F;
  /// Where more differs, only the walls, the floor or a rug are alike, as after half a turn.
  static constexpr float kMostMoved = 0.11F;
  static constexpr float kMostOutliers = 0.06F;
  static constexpr float kMostSeenThrough = 0.006F;

  float views_ = 0;
  float approving_ = 0;
  float colored_ = 0;
  float outliers_ = 0;
  float seen_through_ = 0;
};

}  // namespace voxweld
