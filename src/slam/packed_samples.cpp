#include "slam/packed_samples.hpp"

namespace voxweld::slam {
namespace {

// A power of two, so that kNoIntensity comes back as it was.
constexpr float kSteps = 16384;

}  // namespace

PackedSamples::PackedSamples(const Thumbnail& image)
    : camera_(image.camera),
      width_(image.width),
      height_(image.height),
      depths_(image.samples.size()),
      intensities_(image.samples.size()) {
  for (std::size_t i = 0; i < depths_.size(); ++i) {
    depths_[i] = image.samples[i].depth;
    intensities_[i] = static_cast<std::int16_t>(kSteps * image.samples[i].intensity);
  }
}

void PackedSamples::unpack_into(Thumbnail& image) const {
  image = {camera_, width_, height_, std::move(image.samples)};
  image.samples.resize(depths_.size());
  for (std::size_t i = 0; i < depths_.size(); ++i) {
    image.samples[i] = {depths_[i], static_cast<float>(intensities_[i]) / kSteps};
  }
}

}  // namespace voxweld::slam
