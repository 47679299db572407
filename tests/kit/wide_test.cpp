#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <vector>
#include <voxweld/kit/detail/wide.hpp>

namespace kit_test {
namespace {

using voxweld::kit::detail::InHalves;
using voxweld::kit::detail::Wide64;

TEST(Wide, HalvesGiveWhatTheCompilersWideTypeDoes) {
  if (std::is_same_v<Wide64, InHalves>) GTEST_SKIP() << "this compiler has no 128-bit type";
  // Carries go wrong next to the ends of a half.
  std::vector<std::uint64_t> words;
  for (const int bit : {0, 31, 32, 63}) {
    const std::uint64_t power = std::uint64_t{1} << bit;
    words.insert(words.end(), {power - 1, power, power + 1, ~power, -power});
  }
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int shift = 0; shift < 40; ++shift) words.push_back(random() >> shift);

  for (const std::uint64_t a : words) {
    for (const std::uint64_t b : words) {
      const auto signed_a = static_cast<std::int64_t>(a), signed_b = static_cast<std::int64_t>(b);
      ASSERT_EQ(InHalves::multiply_high(signed_a, signed_b),
                Wide64::multiply_high(signed_a, signed_b));
      for (const std::uint64_t c : words) {
        const auto shift = static_cast<int>(random() % 64);
        ASSERT_EQ(InHalves::multiply_add_shift(a, b, c, shift),
                  Wide64::multiply_add_shift(a, b, c, shift));
        if (c == 0) continue;
        ASSERT_EQ(InHalves::divide(a, b, c), Wide64::divide(a, b, c));
      }
    }
  }
}

}  // namespace
}  // namespace kit_test
