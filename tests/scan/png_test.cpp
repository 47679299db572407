#include "fuzz/png_file.hpp"
#include "scan/checks.hpp"
#include "simulate/random.hpp"

namespace voxweld::testing {
namespace {

using namespace fuzz;
using scan_io::Image;
using scan_io::Size;
using simulate::Random;

class PlainPng : public ::testing::TestWithParam<bool> {
 protected:
  /// Few `levels` make neighbours tie.
  std::string random_rows(Size size, int levels = 256) {
    std::string rows;
    for (int y = 0; y < size.height; ++y) {
      rows += static_cast<char>(random_.below(5));
      for (std::size_t i = 1; i < kind_.row_bytes(size.width); ++i)
        rows += static_cast<char>(random_.below(levels) - levels / 2);
    }
    return rows;
  }

  std::string refusal(Size size, const std::string& chunks) {
    return error_of([&] { return kind_.pixels(kind_.file(size, chunks)); });
  }

  const PngKind kind_ = GetParam() ? kRgb8Png : kGrey16Png;
  Random random_{1, 0};
};

TEST_P(PlainPng, AnySizeAndMixOfFiltersGivesLibpngsPixels) {
  Image image;
  for (int trial = 0; trial < 600; ++trial) {
    const Size size = trial < 500 ? Size{1 + trial % 25, 1 + trial / 25} : Size{trial - 400, 40};
    SCOPED_TRACE(size.text());
    const std::string rows = random_rows(size, trial % 2 == 0 ? 256 : 5);
    ASSERT_FALSE(kind_.decode_plain(idat_chunks(rows + '\0'), size, image));
    ASSERT_TRUE(kind_.decode_plain(idat_chunks(rows, 1 + trial), size, image));
    ASSERT_EQ(image.size(), size);
    ASSERT_EQ(kind_.bytes_of(image), kind_.pixels_by_libpng(size, rows));
  }
}

TEST_P(PlainPng, OtherChunksChangeNoPixel) {
  const Size size{9, 9};
  const std::string rows = random_rows(size);
  const std::string chunks = png_chunk("gAMA", big_endian(45455)) +
                             png_chunk("tRNS", std::string(GetParam() ? 6 : 2, 0)) +
                             png_chunk("IDAT", "") + idat_chunks(rows) + png_chunk("tEXt", "a");
  EXPECT_EQ(kind_.pixels(kind_.file(size, chunks)), kind_.pixels_by_libpng(size, rows));
}

TEST_P(PlainPng, AnInterlacedFileOfTheSameLengthIsNotTakenForOne) {
  // Interlacing stores a column of three in the order 0, 2, 1.
  const auto row = [&](char value) { return '\0' + std::string(kind_.pixel_bytes, value); };
  EXPECT_EQ(kind_.pixels(kind_.file({1, 3}, idat_chunks(row(0) + row(2) + row(1)), 1)),
            kind_.pixels(kind_.file({1, 3}, idat_chunks(row(0) + row(1) + row(2)))));
}

TEST_P(PlainPng, DamageIsRefusedWithItsCause) {
  const Size size{20, 20};
  std::string rows = random_rows(size);
  const std::string chunks = idat_chunks(rows);
  for (std::size_t at = 0; at < chunks.size(); ++at) {
    std::string flipped = chunks;
    flipped[at] ^= 4;
    ASSERT_TRUE(says(refusal(size, flipped), {"damaged PNG"})) << at;
    ASSERT_TRUE(says(refusal(size, chunks.substr(0, at)), {"damaged PNG"})) << at;
  }
  EXPECT_TRUE(says(refusal({20, 21}, chunks), {"damaged PNG", "Not enough image data"}));
  std::string stream = deflated(rows);
  stream.back() ^= 1;
  EXPECT_TRUE(says(refusal(size, png_chunk("IDAT", stream)), {"damaged PNG", "data check"}));
  rows[19 * kind_.row_bytes(20)] = 5;
  EXPECT_TRUE(says(refusal(size, idat_chunks(rows)), {"damaged PNG", "filter"}));
  EXPECT_TRUE(says(refusal({16385, 1}, chunks), {"limit"}));
  EXPECT_TRUE(says(refusal({8000, 8000}, chunks), {"cut short"}));
}

INSTANTIATE_TEST_SUITE_P(, PlainPng, ::testing::Bool(),
                         [](const auto& run) { return run.param ? "Rgb8" : "Grey16"; });

}  // namespace
}  // namespace voxweld::testing
