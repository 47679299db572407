#include "model/correction.hpp"

namespace voxweld::model {
namespace {

// The radius, in cells, of the blur for each step of Gauss-Newton.
constexpr std::array kBlurs{4, 3, 2, 2, 1, 1, 1, 0};
// Against squared differences in 8-bit levels: for a cell between neighbouring shifts, and for a
// cell of shift.
constexpr float kStiffness = 4000;
constexpr float kRestraint = 15;
constexpr int kSweeps = 100;
// Differences past this many levels are mostly reflections, and past this many all are.
constexpr float kOutlier = 7;
constexpr float kForeign = 22;
// A node with fewer trusted cells than this leans on the whole photograph's gain.
constexpr float kFewCells = 2;

template <class T>
Raster<T> lattice_over(const Raster<float>& image, float spacing) {
  const auto nodes = [&](int size) {
    return static_cast<int>(static_cast<float>(size) / spacing) + 2;
  };
  return {nodes(image.width), nodes(image.height)};
}

template <class T>
void spread(Raster<T>& lattice, float spacing, int x, int y, const T& value) {
  lattice.round_about(
      centre_of(x) / spacing + 0.5F, centre_of(y) / spacing + 0.5F,
      [&](int i, int j, float share) { lattice(i, j) = lattice(i, j) + value * share; });
}

float grey(const Vec3f& color) { return (color.x + 2 * color.y + color.z) / 4; }

/// Gauss-Seidel. At each node, `tensors` has xx, xy and yy of the normal equations, and `pulls`
/// their right side.
void relax(const Raster<Vec3f>& tensors, const Raster<Vec3f>& pulls, Raster<Vec3f>& shifts) {
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    shifts.for_each([&](int x, int y) {
      Vec3f pull = pulls(x, y);
      float hold = kRestraint;
      for (const auto& [i, j] : {std::pair(x - 1, y), {x + 1, y}, {x, y - 1}, {x, y + 1}}) {
        if (i < 0 || j < 0 || i == shifts.width || j == shifts.height) continue;
        pull = pull + shifts(i, j) * kStiffness;
        hold += kStiffness;
      }
      const auto [xx, xy, yy] = tensors(x, y) + Vec3f{hold, 0, hold};
      shifts(x, y) = Vec3f{yy * pull.x - xy * pull.y, xx * pull.y - xy * pull.x, 0} *
                     (1 / (xx * yy - xy * xy));
    });
  }
}

}  // namespace

Correction::Correction(const Raster<Vec3f>& photo, const Raster<Vec3f>& fused,
                       const Raster<float>& trust)
    : shifts_(lattice_over<Vec3f>(trust, kShiftSpacing)) {
  Raster<Vec3f> warped = photo;
  fit_gains(warped, fused, trust);
  for (const int blur : kBlurs) {
    improve_shifts(warped, fused, trust, blur);
    warped.for_each([&](int x, int y) {
      if (trust(x, y) > 0) warped(x, y) = warped_at(photo, x, y);
    });
    if (blur % 2 == 0) fit_gains(warped, fused, trust);
  }
}

Raster<float> Correction::agreement(const Raster<Vec3f>& photo, const Raster<Vec3f>& fused,
                                    const Raster<float>& trust, int radius) const {
  Raster<Vec3f> errors(trust.width, trust.height);
  Raster<float> counts(trust.width, trust.height);
  trust.for_each([&](int x, int y) {
    if (trust(x, y) == 0) return;
    errors(x, y) = levelled(warped_at(photo, x, y), centre_of(x), centre_of(y)) - fused(x, y);
    counts(x, y) = 1;
  });
  errors = box_sums(std::move(errors), radius);
  counts = box_sums(std::move(counts), radius);
  Raster<float> shares(trust.width, trust.height);
  trust.for_each([&](int x, int y) {
    if (trust(x, y) == 0) return;
    const float error = length(errors(x, y)) / (std::sqrt(3.0F) * counts(x, y));
    shares(x, y) = std::clamp((kForeign - error) / (kForeign - kOutlier), 0.0F, 1.0F);
  });
  return shares;
}

void Correction::fit_gains(const Raster<Vec3f>& warped, const Raster<Vec3f>& fused,
                           const Raster<float>& trust) {
  Raster<Vec3f> wanted = lattice_over<Vec3f>(trust, kGainSpacing);
  Raster<Vec3f> given = wanted;
  Vec3f all_wanted = kBlack;
  Vec3f all_given = kBlack;
  float total = 1;
  trust.for_each([&](int x, int y) {
    const float weight = trust(x, y);
    if (weight == 0) return;
    const Vec3f to = (fused(x, y) + kBlack) * weight;
    const Vec3f from = (warped(x, y) + kBlack) * weight;
    spread(wanted, kGainSpacing, x, y, to);
    spread(given, kGainSpacing, x, y, from);
    all_wanted = all_wanted + to;
    all_given = all_given + from;
    total += weight;
  });
  gains_ = wanted;
  gains_.for_each([&](int x, int y) {
    const Vec3f to = wanted(x, y) + all_wanted * (kFewCells / total);
    const Vec3f from = given(x, y) + all_given * (kFewCells / total);
    gains_(x, y) = {to.x / from.x, to.y / from.y, to.z / from.z};
  });
}

void Correction::improve_shifts(const Raster<Vec3f>& warped, const Raster<Vec3f>& fused,
                                const Raster<float>& trust, int blur) {
  // The photograph's grey, the model's, and the weight that both have been multiplied by.
  Raster<Vec3f> both(trust.width, trust.height);
  both.for_each([&](int x, int y) {
    if (trust(x, y) == 0) return;
    const float own = grey(levelled(warped(x, y), centre_of(x), centre_of(y)));
    both(x, y) = Vec3f{own, grey(fused(x, y)), 1} * trust(x, y);
  });
  both = box_sums(std::move(both), blur);
  const auto mean = [&](int x, int y) {
    const Vec3f& sums = both(x, y);
    return (sums.x + sums.y) / (2 * sums.z);
  };

  Raster<Vec3f> tensors(shifts_.width, shifts_.height);
  Raster<Vec3f> pulls = tensors;
  for (int y = 1; y + 1 < both.height; ++y) {
    for (int x = 1; x + 1 < both.width; ++x) {
      float weight = std::min(
          {trust(x, y), trust(x - 1, y), trust(x + 1, y), trust(x, y - 1), trust(x, y + 1)});
      if (weight == 0) continue;
      const Vec3f slope{(mean(x + 1, y) - mean(x - 1, y)) / 2,
                        (mean(x, y + 1) - mean(x, y - 1)) / 2, 0};
      const float error = (both(x, y).y - both(x, y).x) / both(x, y).z;
      weight /= 1 + error * error / (kOutlier * kOutlier);
      spread(tensors, kShiftSpacing, x, y,
             Vec3f{slope.x * slope.x, slope.x * slope.y, slope.y * slope.y} * weight);
      spread(pulls, kShiftSpacing, x, y, slope * (error * weight));
    }
  }
  pulls.for_each([&](int x, int y) {
    const auto [xx, xy, yy] = tensors(x, y);
    const Vec3f& now = shifts_(x, y);
    pulls(x, y) = pulls(x, y) + Vec3f{xx * now.x + xy * now.y, xy * now.x + yy * now.y, 0};
  });
  relax(tensors, pulls, shifts_);
}

}  // namespace voxweld::model
