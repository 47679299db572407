#include "slam/appearance.hpp"

#include <algorithm>
#include <cmath>

#include "slam/thresholds.hpp"

namespace voxweld::slam {

Appearance::Appearance(const Thumbnail& thumbnail, float voxel_size)
    : signature(thumbnail, voxel_size) {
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
  for (std::size_t i = 0; i < cells.size() && all.count > 0; ++i) {
    const Cell& cell = cells[i].count > 0 ? cells[i] : all;
    gist[2 * i] = to_byte(32 * std::log(cell.depth / cell.count / (8 * voxel_size)));
    gist[2 * i + 1] = to_byte(128 + 50 * (cell.intensity / cell.count - all.intensity / all.count));
  }
}

void AppearanceIndex::add(std::size_t keyframe, Appearance appearance) {
  gists_.add(appearance.gist);
  signatures_.emplace_back(keyframe, std::move(appearance.signature));
}

std::vector<AppearanceIndex::Match> AppearanceIndex::like(const Appearance& appearance) const {
  std::vector<Match> matches;
  std::vector<GistIndex::Neighbour> nearest = gists_.search(appearance.gist);
  nearest.resize(std::min(nearest.size(), Limits::kSlidKeyframes));
  for (const auto& [apart, number] : nearest) {
    const auto& [keyframe, signature] = signatures_[number];
    const Likeness likeness = appearance.signature.compare(signature);
    if (likeness.score > Limits::kLeastLikeness) matches.push_back({keyframe, likeness});
  }
  std::ranges::stable_sort(matches, std::greater(),
                           [](const Match& own) { return own.likeness.score; });
  return matches;
}

}  // namespace voxweld::slam
