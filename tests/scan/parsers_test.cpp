#include <fmt/core.h>

#include "fuzz/targets.hpp"
#include "io/scan/files.hpp"
#include "io/scan/json_files.hpp"
#include "io/scan/pcd.hpp"
#include "io/scan/pose_file.hpp"
#include "scan/checks.hpp"
#include "scan/scan_writer.hpp"
#include "simulate/random.hpp"

namespace voxweld::testing {
namespace {

using namespace scan_io;
using simulate::Random;

// NumPy, Pillow and Open3D wrote the seeds: 4x3 images of this depth and colour.
std::string seed(const std::string& name) { return read_bytes(VOXWELD_SEED_DIR "/" + name); }
int seed_depth(int index) { return 1000 + 256 * (index / 4) + 16 * (index % 4); }

void expect_seed_color(const Image& color, int tolerance = 0) {
  ASSERT_EQ(color.size(), (Size{4, 3}));
  for (int i = 0; i < 12; ++i) {
    const std::array expected = {60 * (i % 4), 100 * (i / 4), 30};
    for (int c = 0; c < 3; ++c) {
      EXPECT_NEAR(color.pixels<std::uint8_t>()[3 * i + c], expected[c], tolerance);
    }
  }
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

template <class T>
T pick(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.below(static_cast<int>(choices.size()))];
}

// The rows in one of the many ways that people and programs save a table.
std::string saved_somehow(const std::vector<std::vector<double>>& rows, Random& random) {
  const std::string separator = pick(random, {" ", "\t", "   ", ",", ", ", ";", " ; ", ",,"});
  const std::string line_end = pick(random, {"\n", "\r\n", "\r"});
  const std::string_view style = pick(random, {"{}", "{:.17e}", "{:+.17E}", "\"{}\""});
  const bool decimal_comma = separator.find(',') == std::string::npos && random.below(2) == 0;
  std::string text = pick(random, {"", "\xEF\xBB\xBF"});
  text += pick<std::string>(random,
                            {"", "Poses of scan 3" + line_end, "a" + separator + "b" + line_end});
  for (const std::vector<double>& row : rows) {
    text += pick<std::string>(random, {"", "", " ", line_end, "# 1, \"é" + line_end});
    for (std::size_t i = 0; i < row.size(); ++i) {
      std::string number = fmt::format(fmt::runtime(style), row[i]);
      if (decimal_comma) std::replace(number.begin(), number.end(), '.', ',');
      text += (i > 0 ? separator : "") + number;
    }
    text += pick<std::string>(random, {"", "", separator, " # note, 1,5"}) + line_end;
  }
  if (random.below(2) == 0) text.resize(text.size() - line_end.size());
  return text;
}

TEST(Property, AnyWayOfSavingATableGivesItsNumbers) {
  for (int trial = 0; trial < 2000; ++trial) {
    Random random(1, trial);
    std::vector rows(1 + random.below(4), std::vector<double>(2 + random.below(8)));
    std::vector<double> expected;
    for (std::vector<double>& row : rows) {
      for (double& value : row) {
        value = random.uniform(-1, 1) * pick(random, {1e-9, 1.0, 1e3, 1e10});
        if (random.below(3) == 0) value = std::round(value);
        expected.push_back(value);
      }
    }
    const std::string text = saved_somehow(rows, random);
    SCOPED_TRACE(text);
    ASSERT_EQ(parse_table(text).rows.size(), rows.size());
    ASSERT_EQ(parse_table(text).numbers(), expected);
  }
}

TEST(Property, EveryPoseFormatGivesItsPoses) {
  for (int trial = 0; trial < 500; ++trial) {
    Random random(2, trial);
    const auto vector = [&] {
      return std::array{random.uniform(-3, 3), random.uniform(-3, 3), random.uniform(-3, 3)};
    };
    const int length = pick(random, {3, 4, 8, 12, 16});
    std::vector<Pose> poses(1 + random.below(3));
    std::vector<std::vector<double>> rows;
    for (std::size_t i = 0; i < poses.size(); ++i) {
      poses[i] = Pose::from_rotation_vector(vector(), vector());
      const auto id = static_cast<double>(i);
      const auto m = poses[i].matrix();
      const auto q = poses[i].quaternion();
      if (length == 3) rows.push_back({id, id, id + 1});
      if (length <= 4) {
        for (int at = 0; at < 16; at += 4) rows.emplace_back(m.begin() + at, m.begin() + at + 4);
      }
      if (length == 8) rows.push_back({id, m[3], m[7], m[11], q[0], q[1], q[2], q[3]});
      if (length >= 12) rows.emplace_back(m.begin(), m.begin() + length);
    }
    const std::string text = saved_somehow(rows, random);
    SCOPED_TRACE(text);
    const PoseFile file = parse_pose_file(text);
    ASSERT_EQ(file.rows.size(), poses.size());
    ASSERT_EQ(file.has_stamps, length == 8);
    for (std::size_t i = 0; i < poses.size(); ++i) {
      ASSERT_LT(difference(file.rows[i].pose, poses[i]), 1e-12);
    }
  }
}

TEST(Property, NamesSortAsTheirNumbers) {
  Random random(3);
  for (int trial = 0; trial < 2000; ++trial) {
    const int a = random.below(1200);
    const int b = a + 1 + random.below(200);
    const std::string first = fmt::format("f{:0{}}.png", a, 1 + random.below(6));
    const std::string second = fmt::format("f{:0{}}.png", b, 1 + random.below(6));
    ASSERT_TRUE(natural_less(first, second) && !natural_less(second, first)) << first << second;
  }
}

TEST(Property, DamagedSeedsGiveAResultOrAnError) {
  for (const auto& [name, target] : {std::pair("text", &fuzz::text),
                                     {"json", &fuzz::json},
                                     {"yaml", &fuzz::yaml},
                                     {"colmap", &fuzz::colmap},
                                     {"sens", &fuzz::sens},
                                     {"image", &fuzz::image},
                                     {"pcd", &fuzz::pcd},
                                     {"ply", &fuzz::ply}}) {
    const Paths seeds = Folder(fmt::format("{}/{}", VOXWELD_SEED_DIR, name)).files_ending({""});
    ASSERT_FALSE(seeds.empty());
    for (const std::string& path : seeds) {
      const std::string whole = read_bytes(path);
      EXPECT_GT(target(whole), 0) << path;
      for (int trial = 0; trial < 100; ++trial) {
        Random random(4, trial);
        std::string bytes = whole;
        const std::size_t at = random.below(static_cast<int>(bytes.size()));
        if (trial % 3 == 0) bytes.resize(at);
        if (trial % 3 == 1) bytes[at] = static_cast<char>(random.below(256));
        if (trial % 3 == 2) bytes.insert(at, pick(random, {"9", "-", "\n", "e99", "\"", ","}));
        EXPECT_NO_THROW(target(bytes)) << path << ", trial " << trial;
      }
    }
  }
}

TEST(PoseFiles, AHeaderMayReorderTheColumns) {
  const Pose expected = Pose::from_quaternion({1, 2, 3}, {0, 0.6, 0, 0.8});
  for (const char* text : {"time,x,y,z,qw,qx,qy,qz\n7,1,2,3,0.8,0,0.6,0",
                           "# Format: time in s, then QW QX QY QZ TX TY TZ\n7 0.8 0 0.6 0 1 2 3",
                           "# tx ty tz qx qy qz qw\n7 1 2 3 0 0.6 0 0.8",
                           "x y z qx qy qz qw t\n1 2 3 0 0.6 0 0.8 7"}) {
    const PoseRow row = parse_pose_file(text).rows.at(0);
    EXPECT_LT(difference(row.pose, expected), 1e-12) << text;
    EXPECT_EQ(row.stamp, 7) << text;
  }
}

TEST(PoseFiles, ABadRowKeepsItsPlaceAndNamesItsLine) {
  const std::vector<PoseRow> rows = parse_pose_file(
                                        "0 0 0\n1,0,,0,0,0,0,1\n2 n/a 0 0 0 0 0 1\n"
                                        "3 1e30 0 0 0 0 0 1\n4 0 0 0 0 0 0 2\n5 0 0 0 0 0 0 1")
                                        .rows;
  ASSERT_EQ(rows.size(), 6);
  EXPECT_EQ(rows[0].problem, "line 1: it has 3 values, not 8");
  EXPECT_EQ(rows[1].problem, "line 2: \"\" is not a number");
  EXPECT_EQ(rows[2].problem, "line 3: \"n/a\" is not a number");
  EXPECT_TRUE(says(rows[3].problem, {"line 4", "limit"}));
  EXPECT_TRUE(says(rows[4].problem, {"line 5", "quaternion"}));
  EXPECT_TRUE(rows[5].pose);
  EXPECT_TRUE(says(error_of([] { parse_pose_file("1 2 3 4 5 6\n"); }), {"6 values", "TUM rows"}));
  EXPECT_TRUE(says(error_of([] {
                     parse_pose_file(
                         {"\xFF\xFE"
                          "1\0",
                          4});
                   }),
                   {"UTF-16", "UTF-8"}));
}

TEST(Images, DepthIsReadFromEveryKindOfFile) {
  Image depth;
  for (const std::string name : {"grey16.png", "uint16.npy", "version2.npy", "float16.npy",
                                 "float32.npy", "float64_big_endian_by_columns.npy"}) {
    decode_depth(seed("image/" + name), false, depth);
    ASSERT_EQ(depth.size(), (Size{4, 3})) << name;
    const bool is_float = name.starts_with("float");
    ASSERT_EQ(depth.view().type, is_float ? PixelType::float32 : PixelType::uint16);
    for (int i = 0; i < 12; ++i) {
      EXPECT_EQ(is_float ? depth.pixels<float>()[i] : depth.pixels<std::uint16_t>()[i],
                seed_depth(i))
          << name;
    }
  }
}

TEST(Images, ColourIsReadFromEveryKindOfFile) {
  Image color;
  for (const std::string name : {"rgb.png", "rgba.png", "palette.png", "rgb.jpg"}) {
    SCOPED_TRACE(name);
    decode_color(seed("image/" + name), color);
    expect_seed_color(color, name.ends_with("jpg") ? 4 : 0);
  }
  const std::string jpeg = seed("image/rgb.jpg");
  EXPECT_TRUE(says(error_of([&] { decode_color(jpeg.substr(0, jpeg.size() - 30), color); }),
                   {"damaged JPEG"}));
}

TEST(Images, AFlippedBitInAPngIsNoticed) {
  std::string png = seed("image/grey16.png");
  png[png.find("IDAT") + 12] ^= 1;
  Image depth;
  EXPECT_TRUE(says(error_of([&] { decode_depth(png, false, depth); }), {"damaged PNG"}));
}

class Clouds : public ::testing::Test {
 protected:
  Intrinsics decode(const std::string& bytes) {
    decode_pcd(bytes, points_, color_, scratch_);
    return fit_intrinsics(points_).value_or(Intrinsics());
  }
  std::string refusal(std::string_view from, std::string_view to) {
    return error_of([&] { decode(replaced(seed("pcd/ascii.pcd"), from, to)); });
  }

  Image points_;
  Image color_;
  std::string scratch_;
};

TEST_F(Clouds, EveryEncodingGivesDepthColourAndIntrinsics) {
  for (const std::string name : {"ascii", "binary", "binary_compressed"}) {
    SCOPED_TRACE(name);
    EXPECT_LT(difference(decode(seed("pcd/" + name + ".pcd")), {5, 4, 1.5, 1}), 1e-5);
    expect_seed_color(color_);
    Image depth;
    depth_of_points(points_, depth);
    for (int i = 0; i < 12; ++i)
      EXPECT_NEAR(depth.pixels<float>()[i], seed_depth(i) / 1000.0, 1e-6);
  }
}

TEST_F(Clouds, WhatIsNoDepthFrameIsRefused) {
  EXPECT_TRUE(says(refusal("HEIGHT 3", "HEIGHT 1"), {"not organised"}));
  EXPECT_TRUE(says(refusal("FIELDS x y", "FIELDS y x"), {"pinhole", "<intrinsics>"}));
  EXPECT_TRUE(says(refusal("FIELDS x", "FIELDS u"), {"x, y and z"}));
  EXPECT_TRUE(says(refusal("WIDTH 4", "WIDTH 16000"), {"cut short"}));
  EXPECT_TRUE(says(refusal("WIDTH 4", "WIDTH 4000000000"), {"limit"}));
}

TEST(Limits, WhatPassesThemIsRefusedBeforeAllocating) {
  Image image;
  const auto with_shape = [&](const char* shape) {
    return error_of([&] {
      decode_depth(replaced(seed("image/uint16.npy"), "(3, 4), }        ", shape), false, image);
    });
  };
  EXPECT_TRUE(says(with_shape("(16000, 16000), }"), {"limit"}));
  EXPECT_TRUE(says(with_shape("(8000, 8000), }  "), {"cut short"}));
  EXPECT_TRUE(says(with_shape("(2, 2, 3), }     "), {"shape"}));
  std::string jpeg = seed("image/rgb.jpg");
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xF0\xF0\xF0\xF0");
  EXPECT_TRUE(says(error_of([&] { decode_color(jpeg, image); }), {"61680x61680", "limit"}));
  EXPECT_TRUE(image.view().empty());

  EXPECT_TRUE(
      says(error_of([] { parse_table("1\n" + std::string(70000, '1')); }), {"line 2", "limit"}));
  EXPECT_TRUE(
      says(error_of([] { parse_transforms(std::string(100000, '[')); }), {"nests", "limit"}));

  const ScanWriter folder;
  folder.write("depth.txt", "");
  std::filesystem::resize_file(folder.path("depth.txt"), kMaxTextFileBytes + 1);
  EXPECT_TRUE(says(error_of([&] { open_scan(folder.path()); }), {"depth.txt", "limit"}));
}

}  // namespace
}  // namespace voxweld::testing
