#pragma once

#include "core/portable.hpp"

namespace voxweld {

/// The factor of a symmetric 6x6 matrix. Every loop unrolls, so a GPU keeps it in registers.
class Cholesky6 {
 public:
  /// Factors `lower` (a lower triangle, by rows) plus `shift` times the identity.
  VOXWELD_INLINE Cholesky6(const float* lower, float shift) {
    VOXWELD_UNROLL
    for (int i = 0; i < 6; ++i) {
      VOXWELD_UNROLL
      for (int j = 0; j <= i; ++j) {
        float rest = lower[index(i, j)] + (i == j ? shift : 0.0F);
        VOXWELD_UNROLL
        for (int k = 0; k < j; ++k) {
          rest = quick_multiply_add(-factor_[index(i, k)], factor_[index(j, k)], rest);
        }
        if (i == j) positive_ &= rest > 0;
        factor_[index(i, j)] =
            i == j ? quick_inverse_root(greater(rest, 1e-20F)) : rest * factor_[index(j, j)];
      }
    }
  }

  VOXWELD_INLINE static constexpr int index(int row, int column) {
    return row * (row + 1) / 2 + column;
  }

  /// Whether every eigenvalue is positive. If not, solve() means nothing.
  VOXWELD_INLINE bool positive() const { return positive_; }

  VOXWELD_INLINE void solve(float* values) const {
    VOXWELD_UNROLL
    for (int i = 0; i < 6; ++i) {
      VOXWELD_UNROLL
      for (int k = 0; k < i; ++k) {
        values[i] = quick_multiply_add(-factor_[index(i, k)], values[k], values[i]);
      }
      values[i] *= factor_[index(i, i)];
    }
    VOXWELD_UNROLL
    for (int i = 5; i >= 0; --i) {
      VOXWELD_UNROLL
      for (int k = 5; k > i; --k) {
        values[i] = quick_multiply_add(-factor_[index(k, i)], values[k], values[i]);
      }
      values[i] *= factor_[index(i, i)];
    }
  }

 private:
  float factor_[21];  ///< Its diagonal holds reciprocals.
  bool positive_ = true;
};

}  // namespace voxweld
