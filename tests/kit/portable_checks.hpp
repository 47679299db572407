// Checks of views, limits and dividers that run unchanged on the host and in a kernel. They use
// PCL's and int_fastdiv's names, so they cover the drop-in headers too. Each returns the line that
// failed, or 0.
#pragma once

#include <int_fastdiv.h>
#include <pcl/gpu/containers/kernel_containers.h>

#include <climits>
#include <cstddef>
#include <cstdint>
#include <pcl/gpu/utils/device/limits.hpp>
#include <type_traits>
#include <voxweld/kit/divider.hpp>

#define KIT_CHECK(...) \
  if (!(__VA_ARGS__)) return __LINE__

namespace kit_test {

using namespace pcl::gpu;
using namespace pcl::device;
using voxweld::kit::DivideBy;
using voxweld::kit::Divider;

template <class Expected, class Actual>
VOXWELD_HOST_DEVICE constexpr bool same(Actual actual, std::common_type_t<Expected> expected) {
  return std::is_same_v<Expected, Actual> && actual == expected;
}

VOXWELD_HOST_DEVICE constexpr int check_default_views() {
  KIT_CHECK(DevPtr<int>().data == nullptr);
  KIT_CHECK(PtrSz<int>().data == nullptr && PtrSz<int>().size == 0);
  KIT_CHECK(PtrStep<int>().data == nullptr && PtrStep<int>().step == 0);
  const PtrStepSz<int> image;
  KIT_CHECK(image.data == nullptr && image.step == 0 && image.rows == 0 && image.cols == 0);
  return 0;
}

VOXWELD_HOST_DEVICE constexpr int check_linear_views() {
  short values[4] = {10, 11, 12, 13};
  DevPtr<short> pointer = values;
  const DevPtr<short> const_pointer = pointer;
  short* raw = pointer;
  const short* const_raw = const_pointer;
  KIT_CHECK(raw == values && const_raw == values);
  KIT_CHECK(pointer.elemSize() == 2 && DevPtr<short>::elem_size == 2);
  KIT_CHECK(pointer[1] == 11 && *pointer == 10 && *(const_pointer + 3) == 13);

  PtrSz<short> span(values, 4);
  enum { kSecond = 1 };
  span[2U] = 7;
  KIT_CHECK(values[2] == 7 && span.size == 4);
  KIT_CHECK(span[0] == 10 && span[std::size_t{3}] == 13 && span[kSecond] == 11);

  const PtrSz<const short> read_only = span;
  const DevPtr<const short> base = span;
  KIT_CHECK(read_only.size == 4 && read_only[2] == 7 && base.data == values);
  return 0;
}

VOXWELD_HOST_DEVICE constexpr int check_pitched_views() {
  int values[12] = {0, 1, 2, -1, 10, 11, 12, -1, 20, 21, 22, -1};
  PtrStepSz<int> image(3, 2, values, 4 * sizeof(int));
  const PtrStepSz<int> const_image = image;
  KIT_CHECK(image.rows == 3 && image.cols == 2 && image.step == 16);
  KIT_CHECK(image.ptr() == values && image.ptr(2) == values + 8 && image[5] == 11);
  KIT_CHECK(const_image.ptr() == values && const_image.ptr(1)[1] == 11 && const_image(2, 1) == 21);
  image(1, 0) = 9;
  KIT_CHECK(values[4] == 9);

  PtrStep<int> rows = image;
  const PtrStep<const int> const_rows = image;
  rows(2, 2) = 8;
  KIT_CHECK(const_rows(2, 2) == 8 && rows.ptr() == values && const_rows.ptr(1) == values + 4);
  KIT_CHECK(PtrStep<int>(values + 8, 16)(-2, 1) == 1);

  const PtrStepSz<const int> read_only = image;
  KIT_CHECK(read_only.rows == 3 && read_only.cols == 2 && read_only(2, 0) == 20);

  PtrStepSz<int> corner = image.subrect(1, 1, 2, 1);
  corner(0, 0) = 5;
  KIT_CHECK(corner.rows == 2 && corner.cols == 1 && corner(1, 0) == 21 && values[5] == 5);
  KIT_CHECK(const_image.subrect(2, 0, 1, 2)(0, 1) == 21);
  return 0;
}

VOXWELD_HOST_DEVICE inline int check_step_that_splits_an_element() {
  struct Rgb {
    unsigned char r, g, b;
  };
  unsigned char bytes[16] = {};
  PtrStepSz<Rgb> image(2, 2, reinterpret_cast<Rgb*>(bytes), 8);
  image(1, 1).g = 7;
  image.subrect(1, 0, 1, 2)(0, 0).b = 6;
  KIT_CHECK(bytes[12] == 7 && bytes[10] == 6);
  return 0;
}

/// `memory` must span 6 GiB. Touches two bytes of it.
VOXWELD_HOST_DEVICE inline int check_offsets_past_4_gib(char* memory) {
  constexpr std::size_t kOffset = (std::size_t{5} << 30) + 3;
  PtrStepSz<char> image(6 << 10, 1 << 20, memory, 1 << 20);
  image(5 << 10, 3) = 'a';
  image.subrect(5 << 10, 2, 1, 4)(0, 2) = 'b';
  KIT_CHECK(memory[kOffset] == 'a' &&
            PtrSz<char>(memory, std::size_t{6} << 30)[kOffset + 1] == 'b');
  KIT_CHECK(PtrStep<char>(memory, kOffset).ptr(1) == memory + kOffset);
  return 0;
}

VOXWELD_HOST_DEVICE constexpr int check_well_known_limits() {
  KIT_CHECK(same<long long>(numeric_limits<long long>::max(), LLONG_MAX));
  KIT_CHECK(same<signed char>(numeric_limits<const volatile signed char>::min(), -128));
  KIT_CHECK(numeric_limits<int>::is_signed && !numeric_limits<const unsigned>::is_signed);
  KIT_CHECK(same<float>(numeric_limits<float>::epsilon(), 0x1p-23F));
  KIT_CHECK(same<double>(numeric_limits<double>::round_error(), 0.5));
  KIT_CHECK(same<double>(numeric_limits<double>::denorm_min(), 0x1p-1074));
  KIT_CHECK(numeric_limits<double>::lowest() == -numeric_limits<double>::max());
  return 0;
}

template <class T>
struct LimitValues {
  T values[9];
};

/// Everything that `Limits` says, for comparison with another implementation.
#define KIT_LIMIT_VALUES(Limits)                                                                 \
  {                                                                                              \
    {                                                                                            \
      Limits::min(), Limits::max(), Limits::lowest(), Limits::epsilon(), Limits::round_error(),  \
          Limits::denorm_min(), Limits::infinity(), Limits::quiet_NaN(), Limits::signaling_NaN() \
    }                                                                                            \
  }

template <class T>
VOXWELD_HOST_DEVICE constexpr LimitValues<std::remove_cv_t<T>> limit_values() {
  static_assert(std::is_same_v<typename numeric_limits<T>::type, std::remove_cv_t<T>>);
  return KIT_LIMIT_VALUES(numeric_limits<T>);
}

VOXWELD_HOST_DEVICE constexpr int check_divider_interface() {
  const Divider<int> seven(7);
  KIT_CHECK(seven.divisor() == 7 && same<int>(-23 / seven, -3) && same<int>(-23 % seven, -2));
  KIT_CHECK(seven.divmod(23).quotient == 3 && seven.divmod(23).remainder == 2);
  KIT_CHECK(seven.floor_div(-23) == -4 && seven.ceil_div(23) == 4);
  KIT_CHECK(seven.divides(-21) && !seven.divides(22));
  KIT_CHECK(same<long long>((1LL << 40) / seven, 157073089682));
  KIT_CHECK(same<int>(std::int8_t{-128} / Divider<std::int8_t>(-1), 128));
  KIT_CHECK(INT_MIN / Divider<int>(-1) == INT_MIN && LLONG_MIN % Divider<long long>(-1) == 0);
  KIT_CHECK(ULLONG_MAX / Divider<unsigned long long>(10) == 1844674407370955161);
  KIT_CHECK(UINT_MAX / Divider<std::uint32_t, DivideBy::kFp64>(10) == 429496729);

  short value = 100;
  // NOLINTNEXTLINE(bugprone-assignment-in-if-condition): their results are what is tested.
  KIT_CHECK((value /= seven) == 14 && (value %= Divider<int>(5)) == 4);

  const Divider<int> zero;
  KIT_CHECK(zero.divisor() == 0 && -5 / zero == 0 && -5 % zero == -5 && 5ULL / zero == 0);
  return 0;
}

VOXWELD_HOST_DEVICE constexpr int check_split_index() {
  using voxweld::kit::split_index;
  const Divider<int> width(640);
  const Divider<unsigned short> height(480);
  const auto [x, y, z] = split_index(5 + 640 * (6 + 480 * 7), width, height).values;
  KIT_CHECK(x == 5 && y == 6 && z == 7);
  const auto far = split_index(639 + 640 * (479 + 480 * 5000000000LL), width, height);
  KIT_CHECK(far[0] == 639 && far[1] == 479 && same<long long>(far[2], 5000000000));
  KIT_CHECK(split_index(9)[0] == 9);
  return 0;
}

template <class N>
VOXWELD_HOST_DEVICE constexpr bool divides_as_int(N n, int_fastdiv d, int quotient, int remainder) {
  return same<int>(n / d, quotient) && same<int>(n % d, remainder);
}

VOXWELD_HOST_DEVICE constexpr int check_int_fastdiv() {
  int_fastdiv d;
  KIT_CHECK(d == 0 && divides_as_int(5, d, 0, 5) && divides_as_int(5U, d, 0, 5));
  d = 7;
  const int plain = d;
  KIT_CHECK(plain == 7 && 3 * d == 21 && 6 < d && d / 2 == 3 && d % 4 == 3 && -d == -7);
  KIT_CHECK(int_fastdiv(15) / d == 2);

  KIT_CHECK(divides_as_int(-100, d, -14, -2) && divides_as_int(3000000000U, d, 428571428, 4));
  KIT_CHECK(divides_as_int<short>(-30000, d, -4285, -5));
  KIT_CHECK(divides_as_int<unsigned short>(65535, d, 9362, 1));
  KIT_CHECK(divides_as_int('d', d, 14, 2) && divides_as_int<unsigned char>(255, d, 36, 3));
  KIT_CHECK(divides_as_int<signed char>(-128, d, -18, -2));

  KIT_CHECK(divides_as_int(10U, -2, -5, 0) && divides_as_int(11U, -2, -5, 1));
  KIT_CHECK(divides_as_int(INT_MIN, -1, INT_MIN, 0) && divides_as_int(UINT_MAX, 1, -1, 0));
  KIT_CHECK(divides_as_int(INT_MIN, INT_MIN, 1, 0) &&
            divides_as_int(UINT_MAX, INT_MIN, -1, INT_MAX));

  KIT_CHECK(same<std::size_t>((std::size_t{1} << 40) / d, 157073089682));
  KIT_CHECK(same<long long>(-(1LL << 40) % d, -2) && 10ULL / int_fastdiv(-2) == 0);
  KIT_CHECK(same<float>(3.5F / d, 0.5F) && same<double>(3.5 / d, 0.5));

  enum { kHundred = 100 };
  KIT_CHECK(divides_as_int(kHundred, 0, 0, 100) && divides_as_int(d, 0, 0, 7));
  unsigned index = 100;
  // NOLINTNEXTLINE(bugprone-assignment-in-if-condition)
  KIT_CHECK(kHundred / d == 14 && (index /= d) == 14 && (index %= int_fastdiv(5)) == 4);
  return 0;
}

/// All the checks that the language lets run at compile time.
VOXWELD_HOST_DEVICE constexpr int check_constexpr_members() {
  const int lines[] = {check_default_views(),     check_linear_views(),      check_pitched_views(),
                       check_well_known_limits(), check_divider_interface(), check_split_index(),
                       check_int_fastdiv()};
  for (const int line : lines) {
    if (line != 0) return line;
  }
  return 0;
}

}  // namespace kit_test
