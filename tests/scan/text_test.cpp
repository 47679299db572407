#include "io/scan/files.hpp"
#include "io/scan/pose_convention.hpp"
#include "io/scan/pose_file.hpp"
#include "scan/checks.hpp"
#include "scan/scan_writer.hpp"
#include "scan/stored_poses.hpp"

namespace voxweld::testing {
namespace {

using namespace scan_io;

TEST(PoseHeaders, NameTheColumnsInManyWays) {
  const Pose expected = Pose::from_quaternion({1, 2, 3}, {0, 0.6, 0, 0.8});
  const auto expect_it = [&](const std::string& text) {
    const PoseFile file = parse_pose_file(text);
    EXPECT_LT(difference(file.rows.at(0).pose, expected), 1e-12) << text;
    EXPECT_EQ(file.rows[0].stamp, 7) << text;
    EXPECT_EQ(file.columns.value_or(PoseColumns()).unknown_header, "") << text;
  };
  for (const std::string header :
       {"time,px,py,pz,qw,qx,qy,qz", "stamp x y z q_w q_x q_y q_z", "t,x_m,y_m,z_m,w_q,x_q,y_q,z_q",
        "id;posX;posY;posZ;rotW;rotX;rotY;rotZ", "t,p[x],p[y],p[z],q[w],q[x],q[y],q[z]",
        "t,pos.x,pos.y,pos.z,orientation.w,orientation.x,orientation.y,orientation.z",
        "#time [ns],p_R_x [m],p_R_y [m],p_R_z [m],q_RS_w [],q_RS_x [],q_RS_y [],q_RS_z []",
        R"csv("Time (s)","X (m)","Y (m)","Z (m)",QW,QX,QY,QZ)csv", "# t tx ty tz w x y z",
        "t,x,y,z,qw,qx,qy,qz\ns,m,m,m,-,-,-,-\n# written on Monday"}) {
    expect_it(header + "\n7,1,2,3,0.8,0,0.6,0");
  }
  expect_it(",time,x,y,z,qw,qx,qy,qz\n0,7,1,2,3,0.8,0,0.6,0");
  expect_it("id,time,qx,qy,qz,qw,z,y,x,vx,vy,vz\n0,7,0,0.6,0,0.8,3,2,1,9,9,9");
  for (const std::string remark : {"# ground truth trajectory of my robot in the lab",
                                   "Camera poses from the second walk round the office"}) {
    expect_it(remark + "\n7 1 2 3 0 0.6 0 0.8");
  }
}

TEST(PoseHeaders, OneThatIsNotUnderstoodIsNoTitle) {
  for (const std::string header :
       {"time,east,north,height,real,first,second,third", "# t p1 p2 p3 q1 q2 q3 q4",
        "t x y z w x y z", "# quaternions are w x y z", "t x y z qw qi qj qk"}) {
    const PoseFile file = parse_pose_file(header + "\n7 1 2 3 0.8 0 0.6 0");
    EXPECT_NE(file.columns.value_or(PoseColumns()).unknown_header, "") << header;
  }
}

TEST(PoseConventions, HaveWordsThatComeBack) {
  for (const PoseConvention& convention : all_conventions()) {
    EXPECT_EQ(parse_pose_convention(to_text(convention)), convention);
  }
  EXPECT_EQ(parse_pose_convention("OpenGL, w-last"), PoseConvention{.opengl = true});
  for (const char* text : {"", "opengl,", "opengl,opencv", "c2w"}) {
    EXPECT_THROW(parse_pose_convention(text), std::invalid_argument) << text;
  }
}

TEST(Limits, TextPastThemNeverReachesItsParser) {
  const ScanWriter folder;
  const auto refusal = [&](const char* name, const std::string& piece, std::size_t count,
                           const std::string& end = "") {
    std::string text;
    for (std::size_t i = 0; i < count; ++i) text += piece;
    folder.write(name, text + end);
    return error_of([&] { parse_file(folder.path(name), [](std::string_view) {}); });
  };
  EXPECT_TRUE(says(refusal("a.txt", "1\r\n", kMaxTableRows, "# end"), {"nothing was thrown"}));
  EXPECT_TRUE(says(refusal("a.txt", "1\r\n", kMaxTableRows + 1), {"line 4000001", "rows"}));
  EXPECT_TRUE(
      says(refusal("a.txt", "1\n", 1000000, std::string(70000, '1')), {"line 1000001", "bytes"}));
  EXPECT_TRUE(says(refusal("a.txt", '1' + std::string(50000, ',') + "1\n", 801), {"values"}));
  EXPECT_TRUE(says(refusal("a.json", " ", 2000000, std::string(65, '[')), {"nests"}));
}

}  // namespace
}  // namespace voxweld::testing
