#include "engine/registration.hpp"

#include <algorithm>

#include "tracking/keyframe.hpp"
#include "tracking/noise.hpp"
#include "tracking/pose_graph.hpp"
#include "tracking/signature.hpp"
#include "tracking/vote.hpp"

namespace voxweld::engine {
namespace {

// A map does not keep its cameras. This one has a Kinect's view, at the size that tracking uses.
constexpr int kWidth = 160;
constexpr int kHeight = 120;
constexpr Intrinsics kCamera{131, 131, (kWidth - 1) / 2.0, (kHeight - 1) / 2.0};

// These bound the work: the views of each map, the likest pairs of them that are aligned, the
// motions that are then put to the vote, and the views that vote.
constexpr std::size_t kMostViews = 600;
constexpr std::size_t kPairsOfAView = 3;
constexpr std::size_t kAlignedPairs = 120;
constexpr std::size_t kMostMotions = 12;
constexpr std::size_t kMostVoters = 48;
// One corner without colour is any corner, so this many whole views must then approve.
constexpr float kLeastPlainViews = 1.5F;
// A motion with this share of the best one's votes is as likely to be right.
constexpr double kRivalVotes = 0.7;

template <class T>
std::vector<T> at_most(std::size_t count, const std::vector<T>& all) {
  std::vector<T> some;
  count = std::min(count, all.size());
  some.reserve(count);
  for (std::size_t i = 0; i < count; ++i) some.push_back(all[i * all.size() / count]);
  return some;
}

class Registration {
 public:
  Registration(Device& device, Map& map, Map& other)
      : map_(map),
        other_(other),
        tracker_(device.make_tracker()),
        options_{NoiseEstimate(static_cast<float>(map.grid().voxel_size)).model()} {
    // Thumbnails take their camera from a frame.
    load({});
    tracker_->frame_thumbnail();
    own_views_ = views_of(map);
    other_views_ = views_of(other);
  }

  /// Each takes some view of the other to where it fits the map.
  std::vector<Pose> find_motions();
  /// Returns how many views approve, or 0 if the vote fails, and moves it to suit them all.
  double put_to_vote(Pose& motion);
  [[nodiscard]] bool are_alike(const Pose& a, const Pose& b) const {
    return std::ranges::all_of(other_views_, [&](const View& view) {
      return separation(to_affine(a * view.pose), to_affine(b * view.pose), view.depth) <
             Thresholds::kSamePose;
    });
  }

 private:
  struct View {
    Pose pose;
    float depth;
    Signature signature;
  };
  struct Pair {
    float likeness;
    const View* view;
    Pose guess;
  };

  std::vector<View> views_of(Map& map);
  [[nodiscard]] std::vector<Pair> likest_pairs() const;
  /// Gives the tracker the other map as a frame.
  void load(const Pose& camera_to_other);

  Map& map_;
  Map& other_;
  std::unique_ptr<Tracker> tracker_;
  AlignOptions options_;
  Rendering rendering_;
  std::vector<View> own_views_;
  std::vector<View> other_views_;
};

void Registration::load(const Pose& camera_to_other) {
  rendering_ =
      other_.raycast(Pinhole::from(kCamera), kWidth, kHeight, camera_to_other, Memory::host);
  Frame frame{{rendering_.depth.data(), kWidth, kHeight}, kCamera};
  if (!rendering_.colors.empty())
    frame.color = {rendering_.colors.data()->data(), kWidth, kHeight, 3};
  tracker_->load_frame(
      check_frame(frame, {.voxel_size = map_.grid().voxel_size, .max_depth = INFINITY}));
}

std::vector<Registration::View> Registration::views_of(Map& map) {
  std::vector<View> views;
  for (const Pose& pose : at_most(8 * kMostViews, map.viewpoints().poses())) {
    const bool is_shown = std::ranges::any_of(views, [&, own = to_affine(pose)](const View& view) {
      return separation(to_affine(view.pose), own, view.depth) < Thresholds::kPlaceSpacing / 2;
    });
    if (is_shown) continue;
    const Thumbnail image = tracker_->map_thumbnail(map, pose);
    if (surface_pixels(image) == 0) continue;
    views.push_back({pose, mean_depth(image), {image, static_cast<float>(map.grid().voxel_size)}});
  }
  return at_most(kMostViews, views);
}

std::vector<Registration::Pair> Registration::likest_pairs() const {
  const auto keep_best = [](std::vector<Pair>& pairs, std::size_t count) {
    std::ranges::stable_sort(pairs, std::greater(), &Pair::likeness);
    pairs.resize(std::min(count, pairs.size()));
  };
  std::vector<Pair> all;
  for (const View& view : other_views_) {
    std::vector<Pair> pairs;
    for (const View& own : own_views_) {
      const Likeness likeness = view.signature.compare(own.signature);
      if (likeness.score > Thresholds::kLeastLikeness)
        pairs.push_back({likeness.score, &view, own.pose * likeness.view_from_frame});
    }
    keep_best(pairs, std::max(kPairsOfAView, kAlignedPairs / other_views_.size()));
    all.insert(all.end(), pairs.begin(), pairs.end());
  }
  keep_best(all, kAlignedPairs);
  return all;
}

std::vector<Pose> Registration::find_motions() {
  std::vector<Pose> motions;
  for (const Pair& pair : likest_pairs()) {
    const auto is_known = [&](const Pose& camera_to_world) {
      return std::ranges::any_of(motions, [&](const Pose& motion) {
        return separation(to_affine(motion * pair.view->pose), to_affine(camera_to_world),
                          pair.view->depth) < Thresholds::kSamePose;
      });
    };
    if (is_known(pair.guess)) continue;
    load(pair.view->pose);
    const Fit fit = settle(*tracker_, map_, pair.guess, options_).fit;
    if (!fit.holds_nearby() || fit.coasts || fit.agreement < Thresholds::Anywhere::kAgreement ||
        is_known(to_pose(fit.world_from_camera)))
      continue;
    motions.push_back(to_pose(fit.world_from_camera) * pair.view->pose.inverse());
    if (motions.size() == kMostMotions) break;
  }
  return motions;
}

double Registration::put_to_vote(Pose& motion) {
  std::vector<const View*> voters;
  for (const View& view : other_views_) {
    const Thumbnail image = tracker_->map_thumbnail(map_, motion * view.pose);
    if (surface_pixels(image) > Vote::kLeastOverlap * static_cast<float>(image.samples.size()) / 2)
      voters.push_back(&view);
  }
  Vote vote;
  std::vector<Pose> approving;
  std::vector<Edge> edges;
  for (const View* view : at_most(kMostVoters, voters)) {
    load(view->pose);
    const Pose guess = motion * view->pose;
    const auto [fit, information] = settle(*tracker_, map_, guess, options_);
    if (!vote.add(fit, separation(fit.world_from_camera, to_affine(guess), fit.depth))) continue;
    edges.push_back({kWorld, approving.size(), to_pose(fit.world_from_camera), information});
    approving.push_back(view->pose);
  }
  if (!vote.passes() || (!vote.rests_on_color() && vote.approving() < kLeastPlainViews)) return 0;

  // As a pose graph, whose views are held together far more firmly than any is to the map.
  double firmness = 0;
  for (const Edge& edge : edges) firmness += 1000 * stiffness_of(edge.information);
  std::vector<Pose> poses;
  for (const Pose& pose : approving) {
    if (!poses.empty()) {
      edges.push_back({0, poses.size(), approving[0].inverse() * pose,
                       even_information(firmness, other_views_[0].depth)});
    }
    poses.push_back(motion * pose);
  }
  optimise(poses, edges);
  motion = poses[0] * approving[0].inverse();
  return vote.approving() * std::max(static_cast<double>(voters.size()) / kMostVoters, 1.0);
}

}  // namespace

std::vector<Pose> register_maps(Device& device, Map& map, Map& other) {
  Registration registration(device, map, other);
  std::vector<std::pair<double, Pose>> approved;
  for (Pose motion : registration.find_motions()) {
    const double votes = registration.put_to_vote(motion);
    const auto is_same = [&](const auto& known) {
      return registration.are_alike(known.second, motion);
    };
    if (votes > 0 && std::ranges::none_of(approved, is_same)) approved.emplace_back(votes, motion);
  }
  std::ranges::stable_sort(approved, std::greater(), [](const auto& own) { return own.first; });
  std::vector<Pose> motions;
  for (const auto& [votes, motion] : approved) {
    if (votes >= kRivalVotes * approved[0].first) motions.push_back(motion);
  }
  return motions;
}

}  // namespace voxweld::engine
