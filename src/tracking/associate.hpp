// Pairs each frame pixel with the pixel of the map's view that it projects to: KinectFusion's
// projective data association (Newcombe et al., 2011).
#pragma once

#include "frame/pyramid.hpp"

namespace voxweld {

/// Lanes that have dropped out may hold anything, even NaN, so they are not just weighted by 0.
template <class Int, class Float>
VOXWELD_INLINE Float only(Int wanted, Float value) {
  return wanted ? value : Float{};
}

/// A frame pixel in each lane, and its partner. Points are in the frame of the view's camera.
template <class Lanes>
struct Correspondence {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;

  Int usable;  ///< Where the frame's pixel has a normal.
  SurfelOf<Float> own;

  Int overlaps;  ///< Where it also falls on the map's surface. The rest holds only there.
  SurfelOf<Float> match;
  Vec3<Float> point;
  Float u, v;      ///< Where `point` projects to.
  Float distance;  ///< From the match's plane, positive in front of it.
  Float depth_gap;
  Float facing;  ///< The cosine between the normals.
};

/// For the pixels of a row from `left` on.
template <class Lanes>
VOXWELD_INLINE Correspondence<Lanes> associate(const Level& frame, const Level& view,
                                               const Affine3f& view_from_frame, int left, int y) {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;
  Correspondence<Lanes> pair;
  const Int x = columns_from<Lanes>(left, frame.surfels.cols);
  pair.own = Lanes::read(frame.surfels, x, splat<Int>(y));
  pair.usable = (pair.own.depth > 0.0F) & (x == Lanes::iota() + left);

  const Vec3<Float> ray = frame.camera.pixel_ray<Lanes>(x, splat<Int>(y));
  pair.point = view_from_frame * (ray * pair.own.depth);
  const Pinhole& camera = view.camera;
  const Float inverse_z = quick_divide(splat<Float>(1.0F), pair.point.z);
  pair.u = pair.point.x * inverse_z * camera.fx + camera.cx;
  pair.v = pair.point.y * inverse_z * camera.fy + camera.cy;
  const Int inside = pair.usable & (pair.point.z > 0.0F) & (pair.u >= 0.0F) & (pair.v >= 0.0F) &
                     (pair.u < static_cast<float>(view.surfels.cols)) &
                     (pair.v < static_cast<float>(view.surfels.rows));

  const Int column = Lanes::to_int(only(inside, pair.u));
  const Int row = Lanes::to_int(only(inside, pair.v));
  pair.match = Lanes::read(view.surfels, column, row);
  pair.overlaps = inside & (pair.match.depth > 0.0F);
  const Vec3<Float> offset = pair.point - camera.pixel_ray<Lanes>(column, row) * pair.match.depth;
  pair.distance = dot(pair.match.normal, offset);
  pair.depth_gap = offset.z;
  pair.facing = dot(pair.match.normal, view_from_frame.linear(pair.own.normal));
  return pair;
}

/// The two intensities of a pair, less their shading.
template <class Lanes>
struct IntensityPair {
  typename Lanes::Int colored;  ///< Where both exist.
  typename Lanes::Float mapped, seen;
};

/// Reads the view between its pixels, for the `wanted` lanes.
template <class Lanes>
VOXWELD_INLINE IntensityPair<Lanes> associate_intensity(const Level& view,
                                                        const Correspondence<Lanes>& pair,
                                                        typename Lanes::Int wanted) {
  using Float = typename Lanes::Float;
  using Int = typename Lanes::Int;
  const Int colored = wanted & (pair.own.detail >= 0.0F) & (pair.match.detail >= 0.0F);
  if (!Lanes::any(colored)) return {Int{}, Float{}, Float{}};
  // The match has a gradient, so it is not on the border and these four pixels exist.
  const Float from_left = only(colored, pair.u - 0.5F);
  const Float from_top = only(colored, pair.v - 0.5F);
  const Int left = Lanes::to_int(from_left);
  const Int top = Lanes::to_int(from_top);
  const Float a = Lanes::read(view.samples, left, top).intensity;
  const Float b = Lanes::read(view.samples, left + 1, top).intensity;
  const Float c = Lanes::read(view.samples, left, top + 1).intensity;
  const Float d = Lanes::read(view.samples, left + 1, top + 1).intensity;
  const Float right_share = from_left - Lanes::to_float(left);
  const Float upper = a + (b - a) * right_share;
  const Float lower = c + (d - c) * right_share;
  const Float lower_share = from_top - Lanes::to_float(top);
  // The shading hardly changes within a pixel, so the match's will do.
  const Float of_match =
      lower_share < 0.5F ? (right_share < 0.5F ? a : b) : (right_share < 0.5F ? c : d);
  return {colored & (lesser(lesser(a, b), lesser(c, d)) >= 0.0F),
          upper + (lower - upper) * lower_share - of_match + (pair.match.detail - 1.0F),
          pair.own.detail - 1.0F};
}

}  // namespace voxweld
