#include "slam/appearance.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "slam/thresholds.hpp"

namespace voxweld::slam {

void AppearanceIndex::add(const Thumbnail& thumbnail) {
  struct Cell {
    float count = 0, depth = 0, intensity = 0;
  };
  std::array<Cell, 16> cells;
  Cell all;
  for (int i = 0; i < std::ssize(thumbnail.samples); ++i) {
    const Sample& sample = thumbnail.samples[i];
    if (sample.depth <= 0) continue;
    const int cell =
        i / thumbnail.width * 4 / thumbnail.height * 4 + i % thumbnail.width * 4 / thumbnail.width;
    for (Cell* sums : {&cells[cell], &all}) {
      *sums = {sums->count + 1, sums->depth + sample.depth,
               sums->intensity + std::max(sample.intensity, 0.0F)};
    }
  }
  // A step is 3% of the depth, or 2% of full intensity.
  const auto to_byte = [](float steps) {
    return static_cast<std::uint8_t>(std::clamp(steps, 0.0F, 255.0F));
  };
  Gist& gist = gists_.emplace_back();
  for (std::size_t i = 0; i < cells.size() && all.count > 0; ++i) {
    const Cell& cell = cells[i].count > 0 ? cells[i] : all;
    gist[2 * i] = to_byte(32 * std::log(cell.depth / cell.count / (8 * voxel_size_)));
    gist[2 * i + 1] = to_byte(128 + 50 * (cell.intensity / cell.count - all.intensity / all.count));
  }
  signatures_.emplace_back(thumbnail, voxel_size_);
}

std::vector<AppearanceIndex::Match> AppearanceIndex::like(
    std::size_t keyframe, const std::function<bool(std::size_t)>& wanted) const {
  std::vector<std::pair<int, std::size_t>> ranked;
  for (std::size_t other = 0; other < gists_.size(); ++other) {
    if (other == keyframe || !wanted(other)) continue;
    int apart = 0;
    for (std::size_t i = 0; i < sizeof(Gist); ++i)
      apart += std::abs(gists_[other][i] - gists_[keyframe][i]);
    ranked.emplace_back(apart, other);
  }
  const std::size_t count = std::min(ranked.size(), Limits::kSlidKeyframes);
  std::ranges::partial_sort(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(count));
  std::vector<Match> matches;
  for (const auto& [apart, other] : std::span(ranked).first(count)) {
    const Likeness likeness = signatures_[keyframe].compare(signatures_[other]);
    if (likeness.score > Limits::kLeastLikeness) matches.push_back({other, likeness});
  }
  std::ranges::stable_sort(matches, std::greater(),
                           [](const Match& own) { return own.likeness.score; });
  return matches;
}

}  // namespace voxweld::slam
