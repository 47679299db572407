// Views and limits on the host. This program is built with VOXWELD_BOUNDS_CHECKS.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>
#include <limits>
#include <stdexcept>
#include <string>

#include "mdspan_checks.hpp"
#include "portable_checks.hpp"

#if __has_include(<cuda/std/limits>)
#include <cuda_fp16.h>
#endif

namespace kit_test {
namespace {

TEST(KitHost, PortableChecks) {
  EXPECT_EQ(check_constexpr_members(), 0);
  EXPECT_EQ(check_step_that_splits_an_element(), 0);
}

TEST(KitViews, OffsetsPast4GiB) {
  constexpr std::size_t kBytes = std::size_t{6} << 30;
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  EXPECT_EQ(check_offsets_past_4_gib(static_cast<char*>(memory)), 0);
  munmap(memory, kBytes);
}

template <class View, class Fields>
bool has_layout(View view, Fields fields) {
  const auto* expected = static_cast<const void*>(&fields);
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the layout is what is tested.
  return sizeof view == sizeof fields && std::memcmp(&view, expected, sizeof view) == 0;
}

TEST(KitViews, LayoutIsPcls) {
  struct Sized {
    int* data;
    std::size_t size;
  };
  struct Image {
    int* data;
    std::size_t step;
    int cols, rows;
  };
  int value = 0;
  EXPECT_TRUE(has_layout(DevPtr<int>(&value), &value));
  EXPECT_TRUE(has_layout(PtrSz<int>(&value, 3), Sized{&value, 3}));
  EXPECT_TRUE(has_layout(PtrStep<int>(&value, 64), Sized{&value, 64}));
  EXPECT_TRUE(has_layout(PtrStepSz<int>(2, 5, &value, 64), Image{&value, 64, 5, 2}));
}

template <class Access>
std::string bounds_error(Access access) {
  try {
    access();
  } catch (const std::out_of_range& failure) {
    return failure.what();
  }
  return "no error";
}

TEST(KitViews, BoundsChecksNameTheIndexAndTheExtent) {
  int values[64] = {};
  const PtrSz<int> span(values + 8, 4);
  const PtrStepSz<int> image(2, 3, values + 8, 16);
  EXPECT_EQ(bounds_error([&] { span[4]; }), "voxweld: index 4 is outside the extent 4");
  EXPECT_EQ(bounds_error([&] { span[-1]; }), "voxweld: index -1 is outside the extent 4");
  EXPECT_EQ(bounds_error([&] { image(2, 0); }), "voxweld: row 2 is outside the extent 2");
  EXPECT_EQ(bounds_error([&] { image(1, 3); }), "voxweld: column 3 is outside the extent 3");
  EXPECT_EQ(bounds_error([&] { image.ptr(-1); }), "voxweld: row -1 is outside the extent 2");
  EXPECT_EQ(bounds_error([&] { image.subrect(1, 0, 2, 1); }),
            "voxweld: rows [1, 3) are outside the extent 2");
  EXPECT_EQ(bounds_error([&] { image.subrect(0, -1, 1, 1); }),
            "voxweld: columns [-1, 0) are outside the extent 3");
  EXPECT_EQ(bounds_error([&] { image.subrect(2, 3, 0, 0); }), "no error");
  EXPECT_EQ(PtrStepSz<int>().ptr(), nullptr);
}

TEST(KitViews, Mdspan) {
#if VOXWELD_HAS_MDSPAN
  using voxweld::kit::to_view;
  EXPECT_EQ(check_mdspan(), 0);
  int values[6] = {};
  using Extents = md::dextents<std::size_t, 2>;
  EXPECT_THROW(to_mdspan(PtrStepSz<int>(2, 1, values, 6)), std::invalid_argument);
  EXPECT_THROW(to_view(md::mdspan<int, Extents, md::layout_left>(values, 2, 3)),
               std::invalid_argument);
  EXPECT_THROW(to_view(md::mdspan<int, Extents>(values, std::size_t{1} << 31, 1)),
               std::length_error);
#else
  GTEST_SKIP() << "neither the standard library nor libcu++ offers mdspan here";
#endif
}

template <class T>
bool has_standard_limits() {
  using Plain = std::remove_cv_t<T>;
  constexpr auto kOurs = limit_values<T>();
  const LimitValues<Plain> standard = KIT_LIMIT_VALUES(std::numeric_limits<T>);
  constexpr std::size_t kValueBytes = sizeof(T) > 8 ? 10 : sizeof(T);  // x87 values have padding.
  for (int i = 0; i < 9; ++i) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): only the bits tell NaNs apart.
    if (std::memcmp(&kOurs.values[i], &standard.values[i], kValueBytes) != 0) return false;
  }
  return numeric_limits<T>::is_signed == std::numeric_limits<T>::is_signed;
}

template <class... T>
bool have_standard_limits() {
  return ((has_standard_limits<T>() && has_standard_limits<const volatile T>()) && ...);
}

TEST(KitLimits, EqualTheStandardLibrarys) {
  EXPECT_TRUE((have_standard_limits<bool, char, wchar_t, char8_t, char16_t, char32_t>()));
  EXPECT_TRUE((have_standard_limits<signed char, short, int, long, long long>()));
  EXPECT_TRUE((have_standard_limits<unsigned char, unsigned short, unsigned, unsigned long,
                                    unsigned long long>()));
  EXPECT_TRUE((have_standard_limits<float, double, long double>()));
}

TEST(KitLimits, HalfInPlainCpp) {
#if __has_include(<cuda/std/limits>)
  EXPECT_EQ(__half2float(numeric_limits<__half>::max()), 65504);
#else
  GTEST_SKIP() << "libcu++ is not on the include path";
#endif
}

}  // namespace
}  // namespace kit_test
