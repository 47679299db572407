// The tracker's derivatives against finite differences, and its solver against Eigen.
#include "tracking/solver.hpp"

#include <Eigen/Dense>
#include <random>

#include "engine/support.hpp"
#include "tracking/information.hpp"
#include "tracking/residuals.hpp"

namespace voxweld::test {
namespace {

using Matrix6 = Eigen::Matrix<double, 6, 6>;
using Vector6 = Eigen::Matrix<double, 6, 1>;

Pose pose_of(const Vector6& step) {
  return Pose::from_rotation_vector({step[3], step[4], step[5]}, {step[0], step[1], step[2]});
}

Matrix6 symmetric(const float* lower) {
  Matrix6 matrix;
  for (int i = 0; i < 6; ++i) {
    for (int j = 0; j <= i; ++j) matrix(i, j) = matrix(j, i) = lower[Cholesky6::index(i, j)];
  }
  return matrix;
}

/// A slanted plane under an even ramp of intensity, so that neither residual jumps between pixels.
class Jacobians : public testing::Test {
 protected:
  static constexpr int kSide = 40;

  Jacobians() {
    const Vec3f normal = normalized({0.3F, -0.4F, -1});
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) {
        const float depth = -1.5F / dot(normal, level.camera.pixel_ray(x, y));
        const float intensity =
            0.4F + 0.012F * static_cast<float>(x) - 0.007F * static_cast<float>(y);
        at(level.samples, x, y) = {depth, intensity};
        at(level.surfels, x, y) = {normal, depth, 0.5F + intensity, 0.012F, -0.007F, 1};
      }
    }
  }

  [[nodiscard]] std::array<Term<float>, 2> terms_at(const Pose& pose, int x, int y) const {
    const Estimate estimate{to_affine(pose).as<float>(), 0, 1.2F, 0.03F, 1, 1, 1, 1, 0};
    const auto pair = associate<OneLane>(level, level, estimate.view_from_frame, x, y);
    const auto intensities = associate_intensity(level, pair, pair.overlaps);
    EXPECT_TRUE(intensities.colored);
    return {plane_term(pair, 1),
            intensity_term(pair, intensities, pair.point, level.camera, estimate)};
  }

  std::vector<Sample> samples{std::size_t{kSide} * kSide};
  std::vector<Surfel> surfels{samples.size()};
  const Level level{Pinhole::from({45, 38, 21, 18}), dense_image(samples.data(), kSide, kSide),
                    dense_image(surfels.data(), kSide, kSide)};
};

TEST_F(Jacobians, OfBothTermsMatchCentralDifferences) {
  constexpr double kStep = 2e-3;
  const Pose pose = Pose::from_rotation_vector({0.05, -0.03, 0.08}, {0.03, -0.04, 0.1});
  for (const auto& [x, y] : {std::pair{9, 8}, {30, 12}, {20, 19}, {11, 31}}) {
    for (int axis = 0; axis < 6; ++axis) {
      const auto ahead = terms_at(pose_of(kStep * Vector6::Unit(axis)) * pose, x, y);
      const auto behind = terms_at(pose_of(-kStep * Vector6::Unit(axis)) * pose, x, y);
      for (int term = 0; term < 2; ++term) {
        EXPECT_NEAR(terms_at(pose, x, y)[term].jacobian().values[axis],
                    (ahead[term].residual - behind[term].residual) / (2 * kStep), 3e-4)
            << "term " << term << ", axis " << axis << ", column " << x;
      }
    }
  }
}

/// Points on known planes, seen from `truth`.
class Solving : public testing::Test {
 protected:
  Solving() {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> any(-1, 1);
    for (int i = 0; i < 200; ++i) {
      points.push_back({any(random), any(random), 2 + any(random)});
      normals.push_back(normalized({any(random), any(random), any(random)}));
    }
  }

  [[nodiscard]] Term<float> term_at(const Affine3f& pose, std::size_t i) const {
    const Vec3f point = pose * points[i];
    return {point, normals[i], dot(normals[i], point - to_affine(truth).as<float>() * points[i])};
  }

  static float weight_of(std::size_t i) { return 1 + static_cast<float>(i % 3); }

  [[nodiscard]] Sums sums_at(const Affine3f& pose) const {
    Sums sums{};
    for (std::size_t i = 0; i < points.size(); ++i) {
      accumulate(term_at(pose, i), weight_of(i), sums);
      sums[kWeight] += weight_of(i);
      sums[kDepth] += points[i].z;
      for (const Sum count : {kUsable, kOverlap, kEvidence, kInliers}) sums[count] += 1;
    }
    return sums;
  }

  [[nodiscard]] double cost_at(const Pose& pose) const {
    double cost = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      cost += weight_of(i) * squared(term_at(to_affine(pose).as<float>(), i).residual);
    }
    return cost;
  }

  [[nodiscard]] Fit solved() const {
    Solver solver{};
    solver.start({});
    Sums sums{};
    while (!solver.finished) solver.advance(sums = sums_at(solver.estimate.view_from_frame));
    return solver.fit(sums, Affine3d::identity(), 200);
  }

  Pose truth = Pose::from_rotation_vector({0.2, -0.1, 0.15}, {0.1, 0.15, -0.2});
  std::vector<Vec3f> points, normals;
};

TEST_F(Solving, TheSumsAreHalfTheCostsGradient) {
  const Sums sums = sums_at(Affine3f::identity());
  for (int axis = 0; axis < 6; ++axis) {
    const Vector6 step = 1e-3 * Vector6::Unit(axis);
    EXPECT_NEAR(2 * sums[kGradient + axis],
                (cost_at(pose_of(step)) - cost_at(pose_of(-step))) / 2e-3, 0.02);
  }
}

TEST_F(Solving, TheInformationIsTheCostsCurvatureInTheCamerasFrame) {
  const Sums sums = sums_at(to_affine(truth).as<float>());
  const Matrix6 information(information_of(sums.values + kHessian, to_affine(truth)).data());
  for (int i = 0; i < 6; ++i) {
    for (int j = 0; j <= i; ++j) {
      const Vector6 step = 1e-3 * (Vector6::Unit(i) + Vector6::Unit(j));
      EXPECT_NEAR(step.dot(information * step) / cost_at(truth * pose_of(step)), 1, 3e-3) << i << j;
    }
  }
}

TEST_F(Solving, CholeskyAgreesWithEigen) {
  const Sums sums = sums_at(Affine3f::identity());
  const Matrix6 hessian = symmetric(sums.values + kHessian);
  Eigen::Matrix<float, 6, 1> values(sums.values + kGradient);
  const Vector6 expected = (hessian + 5 * Matrix6::Identity()).ldlt().solve(values.cast<double>());
  Cholesky6(sums.values + kHessian, 5).solve(values.data());
  EXPECT_TRUE(values.cast<double>().isApprox(expected, 1e-4));

  const auto least =
      static_cast<float>(Eigen::SelfAdjointEigenSolver<Matrix6>(hessian).eigenvalues()[0]);
  EXPECT_TRUE(Cholesky6(sums.values + kHessian, -0.99F * least).positive());
  EXPECT_FALSE(Cholesky6(sums.values + kHessian, -1.01F * least).positive());
}

TEST_F(Solving, ItConvergesOnTheTruePoseInAFewSteps) {
  const Fit fit = solved();
  EXPECT_LT(separation(to_pose(fit.world_from_camera), truth), 1e-4);
  EXPECT_LE(fit.iterations, 8);
  EXPECT_FALSE(fit.degenerate);
}

TEST_F(Solving, ADirectionThatNothingHoldsStaysAtTheGuess) {
  for (Vec3f& normal : normals) normal = normalized({0, normal.y, normal.z});
  truth = moved(0.2, -0.1, 0.15);
  const Fit fit = solved();
  EXPECT_TRUE(fit.degenerate);
  EXPECT_LT(separation(to_pose(fit.world_from_camera), moved(0, -0.1, 0.15)), 1e-3);
}

}  // namespace
}  // namespace voxweld::test
