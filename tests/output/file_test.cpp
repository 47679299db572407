#include <gtest/gtest.h>

#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "io/output/preview.hpp"
#include "io/output/trajectory.hpp"
#include "io/output/whole_file.hpp"
#include "voxweld/error.hpp"
#include "voxweld/mesh.hpp"

namespace voxweld {
namespace {

namespace fs = std::filesystem;

std::string content(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

Mesh one_triangle() {
  Mesh mesh;
  mesh.vertices = std::vector<Point>{{0, 0, 1}, {0, 0.5F, 1}, {0.1F, 0, 1}};
  mesh.triangles = std::vector<Triangle>{{0, 1, 2}};
  return mesh;
}

class Files : public testing::Test {
 protected:
  Files() {
    std::string name = (fs::temp_directory_path() / "voxweld-XXXXXX").string();
    folder = mkdtemp(name.data());
    file = folder / "mesh.ply";
    io::write_whole_file(file, "earlier");
  }
  ~Files() override { fs::remove_all(folder); }

  void expect_untouched() const {
    EXPECT_EQ(content(file), "earlier");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  }

  fs::path folder;
  fs::path file;
};

TEST_F(Files, AWriteThatThrowsLeavesNoTrace) {
  const auto fail = [](std::ostream& stream) {
    stream << "half" << '\n';
    throw Error("no more");
  };
  EXPECT_THROW(io::write_whole_file(file, fail), Error);
  EXPECT_THROW(io::write_whole_file(folder / "new.ply", fail), Error);
  expect_untouched();
}

TEST_F(Files, AKillDuringAWriteLeavesTheEarlierFile) {
  const auto die = [](std::ostream& stream) {
    stream << "half";
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(io::write_whole_file(file, die), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(content(file), "earlier");
}

TEST_F(Files, CheckingAPathChangesNothing) {
  io::require_writable(file);
  io::require_writable(folder / std::string(250, 'n'));
  fs::create_symlink("loop", folder / "loop");
  for (const fs::path& bad : {fs::path(), folder, folder / "a" / "b", folder / "a/", file / "b",
                              folder / "loop", folder / std::string(300, 'n')}) {
    EXPECT_THROW(io::require_writable(bad), Error) << bad;
  }
  fs::remove(folder / "loop");
  expect_untouched();
}

TEST_F(Files, ReplacingKeepsLinksAndPermissions) {
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(file, owner_only);
  fs::create_symlink("mesh.ply", folder / "link");
  io::write_whole_file(folder / "link", "later");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(content(file), "later");
  EXPECT_EQ(fs::status(file).permissions(), owner_only);
}

TEST_F(Files, AMeshNeedsNoNormalsOrColours) {
  one_triangle().save(folder / "mesh.obj");
  EXPECT_EQ(content(folder / "mesh.obj"), "v 0 0 1\nv 0 0.5 1\nv 0.1 0 1\nf 1 2 3\n");
  one_triangle().save(file);
  EXPECT_EQ(content(file).substr(content(file).find("end_header\n") + 11).size(), 3 * 12 + 13);
}

TEST_F(Files, EmptySurfacesGiveValidFiles) {
  Mesh().save(file);
  EXPECT_NE(content(file).find("element vertex 0\n"), std::string::npos);
  Mesh().save(folder / "mesh.stl");
  EXPECT_EQ(fs::file_size(folder / "mesh.stl"), 84);
  Mesh().save(folder / "mesh.glb");
  EXPECT_NE(content(folder / "mesh.glb").find(R"("scenes":[{}]})"), std::string::npos);
  PointCloud().save(folder / "cloud.pcd");
  EXPECT_TRUE(content(folder / "cloud.pcd").ends_with("POINTS 0\nDATA binary\n"));
}

TEST_F(Files, AnInconsistentMeshIsRefused) {
  Mesh mesh = one_triangle();
  EXPECT_THROW(mesh.save(folder / "mesh.pcd"), std::invalid_argument);
  EXPECT_THROW(PointCloud().save(folder / "cloud.stl"), std::invalid_argument);
  for (const int corner : {-1, 3}) {
    mesh.triangles = std::vector<Triangle>{{0, 1, corner}};
    EXPECT_THROW(mesh.save(file), std::invalid_argument);
  }
  mesh = one_triangle();
  mesh.colors = std::vector<Color>(2);
  EXPECT_THROW(mesh.save(file), std::invalid_argument);
  mesh = one_triangle();
  mesh.normals = {std::make_shared<Point>(), 3, Memory::cuda};
  EXPECT_THROW(mesh.save(file), std::invalid_argument);
  expect_untouched();
}

TEST_F(Files, APreviewLeavesOutWhatFacesAway) {
  const auto preview = [this](Triangle triangle) {
    Mesh mesh = one_triangle();
    mesh.triangles = std::vector{triangle};
    io::write_preview(folder / "preview.png", mesh, std::vector<std::optional<Pose>>{Pose()});
    return content(folder / "preview.png");
  };
  const std::string nothing = preview({0, 0, 0});
  EXPECT_TRUE(preview({0, 1, 2}) != nothing);
  EXPECT_TRUE(preview({0, 2, 1}) == nothing);
}

TEST_F(Files, APreviewDrawsNoLineAcrossAGap) {
  const auto preview = [this](const std::vector<std::optional<Pose>>& path) {
    io::write_preview(folder / "preview.png", one_triangle(), path);
    return content(folder / "preview.png");
  };
  const Pose far = Pose::from_rotation_vector({1, 0, 0}, {});
  const std::string joined = preview({Pose(), far});
  EXPECT_TRUE(preview({Pose(), std::nullopt, far}) != joined);
  EXPECT_TRUE(preview({std::nullopt, Pose(), far, std::nullopt}) == joined);
}

TEST_F(Files, ATrajectoryKeepsEveryDigitOfATimestamp) {
  const Pose pose = Pose::from_quaternion({1, -2, 0.5}, {0, 0.6, 0, 0.8});
  io::write_trajectory(file, std::vector<io::PathEntry>{{0, 1305031102.160407, pose}},
                       io::TrajectoryFormat::tum);
  EXPECT_EQ(content(file),
            "1305031102.160407 1.000000000 -2.000000000 0.500000000 "
            "0.000000000 0.600000000 0.000000000 0.800000000\n");
}

TEST(TrajectoryError, IgnoresARigidMotionButNotScaleOrAMirror) {
  const auto path = [](double x_scale, const Pose& motion) {
    std::vector<Pose> poses;
    for (const double side : {-1, 1}) {
      poses.push_back(motion * Pose::from_rotation_vector({side * x_scale, 0, 0}, {}));
      poses.push_back(motion * Pose::from_rotation_vector({0, side * 2, 0}, {}));
      poses.push_back(motion * Pose::from_rotation_vector({0, 0, side * 3}, {}));
    }
    return poses;
  };
  const Pose motion = Pose::from_rotation_vector({5, 6, 7}, {0.3, -1, 2});
  const double two_of_six = std::sqrt(2.0 / 6);
  EXPECT_NEAR(io::absolute_trajectory_error(path(1, motion), path(1, {})), 0, 1e-6);
  EXPECT_NEAR(io::absolute_trajectory_error(path(1.5, motion), path(1, {})), 0.5 * two_of_six,
              1e-6);
  EXPECT_NEAR(io::absolute_trajectory_error(path(-1, motion), path(1, {})), 2 * two_of_six, 1e-6);
}

}  // namespace
}  // namespace voxweld
