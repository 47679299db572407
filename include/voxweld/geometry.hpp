#pragma once

#include <array>

// Lengths are in metres. A camera looks along +z, with x to the right and y down.
namespace voxweld {

/// A pinhole camera, in pixels. The centre of the top-left pixel is (0, 0).
struct Intrinsics {
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;

  /// The same camera after its image is resized by these factors.
  [[nodiscard]] Intrinsics scaled(double x_factor, double y_factor) const {
    return {fx * x_factor, fy * y_factor, (cx + 0.5) * x_factor - 0.5, (cy + 0.5) * y_factor - 0.5};
  }

  bool operator==(const Intrinsics&) const = default;
};

/// A lens's, with OpenCV's terms in OpenCV's order. None by default.
struct Distortion {
  double k1 = 0;
  double k2 = 0;
  double p1 = 0;
  double p2 = 0;
  double k3 = 0;
  double k4 = 0;
  double k5 = 0;
  double k6 = 0;
  /// Kannala and Brandt's model, which has only k1 to k4, in place of Brown and Conrady's.
  bool fisheye = false;

  bool operator==(const Distortion&) const = default;
};

/// A rigid motion; the identity by default.
class Pose {
 public:
  Pose() = default;

  /// From a 4x4 matrix, by rows. A roughly orthonormal rotation is made exact. Throws
  /// std::invalid_argument for a matrix that is not finite, is transposed, scales or mirrors.
  static Pose from_matrix(const std::array<double, 16>& rows);

  /// From a translation and a quaternion (x, y, z, w) of about unit length.
  static Pose from_quaternion(const std::array<double, 3>& translation,
                              const std::array<double, 4>& xyzw);

  /// From a translation and a rotation's axis times its angle in radians.
  static Pose from_rotation_vector(const std::array<double, 3>& translation,
                                   const std::array<double, 3>& rotation);

  /// The 4x4 matrix, by rows.
  [[nodiscard]] std::array<double, 16> matrix() const;
  [[nodiscard]] std::array<double, 3> translation() const { return translation_; }
  /// (x, y, z, w), with w >= 0.
  [[nodiscard]] std::array<double, 4> quaternion() const;
  [[nodiscard]] std::array<double, 3> rotation_vector() const;

  [[nodiscard]] Pose inverse() const;
  /// The motion that applies `first`, then this one.
  Pose operator*(const Pose& first) const;
  std::array<double, 3> operator*(const std::array<double, 3>& point) const;

  bool operator==(const Pose&) const = default;

 private:
  std::array<double, 9> rotation_{1, 0, 0, 0, 1, 0, 0, 0, 1};
  std::array<double, 3> translation_{};
};

}  // namespace voxweld
