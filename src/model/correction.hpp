// Bends and brightens a photograph to agree with the fused colours, which are the mean of all
// photographs: the warp of Zhou and Koltun (2014), with a smooth gain for exposure and seams.
#pragma once

#include "model/raster.hpp"

namespace voxweld::model {

/// Places are in a keyframe's cells.
class Correction {
 public:
  Correction() = default;
  /// The three have one size. `trust` says, from 0 to 1, where the other two show the same thing.
  Correction(const Raster<Vec3f>& photo, const Raster<Vec3f>& fused, const Raster<float>& trust);

  /// From where the model puts a point to where the photograph has it, in x and y.
  [[nodiscard]] Vec3f shift(float u, float v) const {
    return shifts_.bilinear(u / kShiftSpacing + 0.5F, v / kShiftSpacing + 0.5F);
  }

  [[nodiscard]] Vec3f levelled(const Vec3f& color, float u, float v) const {
    const Vec3f gain = gains_.bilinear(u / kGainSpacing + 0.5F, v / kGainSpacing + 0.5F);
    const Vec3f lifted = color + kBlack;
    return Vec3f{lifted.x * gain.x, lifted.y * gain.y, lifted.z * gain.z} - kBlack;
  }

  /// From 0 to 1, how well the corrected photograph agrees with the fused colours, once both are
  /// blurred over `radius` cells.
  [[nodiscard]] Raster<float> agreement(const Raster<Vec3f>& photo, const Raster<Vec3f>& fused,
                                        const Raster<float>& trust, int radius) const;

 private:
  // Between the nodes of each lattice.
  static constexpr float kShiftSpacing = 16;
  static constexpr float kGainSpacing = 4;
  // Added to both sides of a gain, which would else be wild in the dark.
  static constexpr Vec3f kBlack{24, 24, 24};

  [[nodiscard]] Vec3f warped_at(const Raster<Vec3f>& photo, int x, int y) const {
    const Vec3f by = shift(centre_of(x), centre_of(y));
    return photo.bilinear(centre_of(x) + by.x, centre_of(y) + by.y);
  }
  void fit_gains(const Raster<Vec3f>& warped, const Raster<Vec3f>& fused,
                 const Raster<float>& trust);
  void improve_shifts(const Raster<Vec3f>& warped, const Raster<Vec3f>& fused,
                      const Raster<float>& trust, int blur);

  Raster<Vec3f> shifts_;
  Raster<Vec3f> gains_;
};

}  // namespace voxweld::model
