// Finds the keyframes that look like a given one, wherever the path puts them.
#pragma once

#include <vector>

#include "slam/gist_index.hpp"
#include "tracking/signature.hpp"

namespace voxweld::slam {

struct Appearance {
  Appearance(const Thumbnail& thumbnail, float voxel_size);

  /// Picks the few whose signatures are worth sliding.
  Gist gist{};
  Signature signature;
};

class AppearanceIndex {
 public:
  struct Match {
    std::size_t keyframe;
    Likeness likeness;
  };

  void add(std::size_t keyframe, Appearance appearance);
  /// The best first.
  [[nodiscard]] std::vector<Match> like(const Appearance& appearance) const;

 private:
  GistIndex gists_;
  std::vector<std::pair<std::size_t, Signature>> signatures_;
};

}  // namespace voxweld::slam
