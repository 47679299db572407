#include <gtest/gtest.h>

#include <cstdint>
#include <voxweld/kit/divider.hpp>
#include <voxweld/kit/int_fastdiv.hpp>

#include "division_oracle.hpp"

namespace kit_test {
namespace {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;
using testing::AssertionResult;
using voxweld::kit::DivideBy;
using voxweld::kit::Divider;

template <class N, class T>
AssertionResult wrong(N n, T divisor) {
  return testing::AssertionFailure() << "wrong for " << +n << " / " << +divisor;
}

template <class T>
AssertionResult exact_for_every_pair() {
  for (int d = 0; d < 256; ++d) {
    const auto divisor = static_cast<T>(d);
    const Divider<T> divider(divisor);
    for (int n = 0; n < 256; ++n) {
      if (!is_exact(static_cast<T>(n), divisor, divider)) return wrong(static_cast<T>(n), divisor);
    }
  }
  return testing::AssertionSuccess();
}

template <class T>
AssertionResult exact_for_every_16_bit_divisor() {
  for (int d = 0; d < 65536; ++d) {
    const auto divisor = static_cast<T>(d);
    const Divider<T> divider(divisor);
    for (const T n : CriticalDividends<T>(divisor).values) {
      if (!is_exact(n, divisor, divider)) return wrong(n, divisor);
    }
  }
  return testing::AssertionSuccess();
}

/// Applies `is_right(n, divisor, divider)` to critical and random dividends of sampled divisors.
template <class N, class T, class Tested, class Judge>
AssertionResult right_for_samples(uint64_t divisors, Judge is_right) {
  for (uint64_t i = 0; i < divisors; ++i) {
    const T divisor = sample<T>(i);
    const Tested divider(divisor);
    for (const N n : CriticalDividends<N>(divisor).values) {
      if (!is_right(n, divisor, divider)) return wrong(n, divisor);
    }
    for (uint64_t j = 0; j < 8; ++j) {
      const N n = sample<N>(random_bits(8 * i + j));
      if (!is_right(n, divisor, divider)) return wrong(n, divisor);
    }
  }
  return testing::AssertionSuccess();
}

template <class N, class T, class Tested = Divider<T>>
AssertionResult exact_for_samples(uint64_t divisors = 5000) {
  return right_for_samples<N, T, Tested>(divisors, [](N n, T divisor, const Tested& divider) {
    return is_exact(n, divisor, divider);
  });
}

template <class T, template <class> class Reciprocal>
AssertionResult reciprocal_is_exact() {
  return right_for_samples<T, T, Reciprocal<T>>(
      50000, [](T n, T divisor, Reciprocal<T> reciprocal) {
        return reciprocal.divide(n) == built_in_divmod(n, divisor).quotient;
      });
}

TEST(KitDivider, Every8BitPair) {
  EXPECT_TRUE(exact_for_every_pair<int8_t>());
  EXPECT_TRUE(exact_for_every_pair<uint8_t>());
}

TEST(KitDivider, Every16BitDivisor) {
  EXPECT_TRUE(exact_for_every_16_bit_divisor<int16_t>());
  EXPECT_TRUE(exact_for_every_16_bit_divisor<uint16_t>());
}

TEST(KitDivider, BoundaryAndRandomCasesOf32And64Bits) {
  EXPECT_TRUE((exact_for_samples<int32_t, int32_t>(50000)));
  EXPECT_TRUE((exact_for_samples<uint32_t, uint32_t>(50000)));
  EXPECT_TRUE((exact_for_samples<int64_t, int64_t>(50000)));
  EXPECT_TRUE((exact_for_samples<uint64_t, uint64_t>(50000)));
  EXPECT_TRUE((exact_for_samples<uint32_t, uint32_t, Divider<uint32_t, DivideBy::kFp64>>()));
}

TEST(KitDivider, SignedFormsThatOnlyTheGpuUses) {
  EXPECT_TRUE((reciprocal_is_exact<int32_t, voxweld::kit::detail::SignedReciprocal>()));
  EXPECT_TRUE((reciprocal_is_exact<int64_t, voxweld::kit::detail::BiasedReciprocal>()));
}

TEST(KitDivider, WiderDividendsAreNotNarrowed) {
  EXPECT_TRUE((exact_for_samples<int64_t, int32_t>()));
  EXPECT_TRUE((exact_for_samples<uint64_t, int32_t>()));
  EXPECT_TRUE((exact_for_samples<int64_t, uint32_t>()));
  EXPECT_TRUE((exact_for_samples<uint64_t, uint32_t>()));
  EXPECT_TRUE((exact_for_samples<int32_t, uint16_t>()));
  EXPECT_TRUE((exact_for_samples<uint64_t, int8_t>()));
}

TEST(KitDivider, MixedSignsFollowTheBuiltInConversions) {
  EXPECT_TRUE((exact_for_samples<uint32_t, int32_t>()));
  EXPECT_TRUE((exact_for_samples<int32_t, uint32_t>()));
  EXPECT_TRUE((exact_for_samples<uint32_t, int64_t>()));
  EXPECT_TRUE((exact_for_samples<uint64_t, int64_t>()));
  EXPECT_TRUE((exact_for_samples<int16_t, uint64_t>()));
}

TEST(KitDivider, IntFastdivWithEveryDividendType) {
  using voxweld::kit::int_fastdiv;
  EXPECT_TRUE((exact_for_samples<int, int, int_fastdiv>()));
  EXPECT_TRUE((exact_for_samples<unsigned, int, int_fastdiv>()));
  EXPECT_TRUE((exact_for_samples<short, int, int_fastdiv>()));
  EXPECT_TRUE((exact_for_samples<unsigned short, int, int_fastdiv>()));
  EXPECT_TRUE((exact_for_samples<char, int, int_fastdiv>()));
  EXPECT_TRUE((exact_for_samples<unsigned char, int, int_fastdiv>()));
  EXPECT_TRUE((exact_for_samples<long long, int, int_fastdiv>()));
  EXPECT_TRUE((exact_for_samples<std::size_t, int, int_fastdiv>()));
}

TEST(KitDivider, CriticalDividendsExposeAReciprocalThatIsOneBitShort) {
  const uint64_t rounded_up = (uint64_t{1} << 34) / 7 + 1;
  int wrong_quotients = 0;
  for (const uint32_t n : CriticalDividends<uint32_t>(7U).values) {
    wrong_quotients += (n * rounded_up >> 34) != n / 7;
  }
  EXPECT_GT(wrong_quotients, 0);
}

}  // namespace
}  // namespace kit_test
