// Views, limits and int_fastdiv in kernels.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <pcl/gpu/containers/device_array.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "gpu_fixture.hpp"
#include "mdspan_checks.hpp"
#include "portable_checks.hpp"

namespace kit_test {
namespace {

using KitDevice = NeedsGpu;

template <class Result, class Function>
__global__ void evaluate(Result* result, Function function) {
  *result = function();
}

template <class Result, class Function>
Result on_device(Function function) {
  DeviceArray<Result> slot(1);
  evaluate<<<1, 1>>>(slot.ptr(), function);
  voxweld::kit::check(cudaGetLastError(), "launching a check");
  Result result{};
  slot.download(&result);
  return result;
}

template <int (*Check)()>
struct Call {
  __device__ int operator()() const { return Check(); }
};

TEST_F(KitDevice, PortableChecks) {
  EXPECT_EQ(on_device<int>(Call<check_constexpr_members>()), 0);
  EXPECT_EQ(on_device<int>(Call<check_step_that_splits_an_element>()), 0);
#if VOXWELD_HAS_MDSPAN
  EXPECT_EQ(on_device<int>(Call<check_mdspan>()), 0);
#endif
}

struct CheckLargeOffsets {
  char* memory;
  __device__ int operator()() const { return check_offsets_past_4_gib(memory); }
};

TEST_F(KitDevice, OffsetsPast4GiB) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  ASSERT_EQ(cudaMemGetInfo(&free_bytes, &total_bytes), cudaSuccess);
  if (free_bytes < std::size_t{7} << 30) GTEST_SKIP() << "less than 7 GiB of GPU memory is free";
  DeviceArray<char> memory(std::size_t{6} << 30);
  EXPECT_EQ(on_device<int>(CheckLargeOffsets{memory}), 0);
  char last = 0;
  EXPECT_TRUE(memory.download(&last, (std::size_t{5} << 30) + 4, 1));
  EXPECT_EQ(last, 'b');
}

__global__ void add_row_number(PtrSz<int> flat, PtrStepSz<int> image, int_fastdiv width) {
  image(threadIdx.x / width, threadIdx.x % width) = flat[threadIdx.x] + threadIdx.x / width;
}

TEST_F(KitDevice, ArraysAndIntsConvertInALaunch) {
  DeviceArray<int> flat;
  flat.upload(std::vector<int>{10, 20, 30, 40, 50, 60});
  DeviceArray2D<int> image(2, 3);
  add_row_number<<<1, 6>>>(flat, image, 3);
  std::vector<int> values;
  int cols = 0;
  image.download(values, cols);
  EXPECT_EQ(values, (std::vector<int>{10, 20, 30, 41, 51, 61}));
}

template <class T>
struct ReadLimits {
  __device__ LimitValues<T> operator()() const {
    [[maybe_unused]] constexpr auto kAtCompileTime = limit_values<const T>();
    return limit_values<T>();
  }
};

template <class T>
bool device_limits_are(const LimitValues<T>& expected) {
  const auto actual = on_device<LimitValues<T>>(ReadLimits<T>());
  return std::memcmp(&actual, &expected, sizeof actual) == 0;
}

template <class... T>
bool device_limits_are_standard() {
  return (device_limits_are<T>(KIT_LIMIT_VALUES(std::numeric_limits<T>)) && ...);
}

TEST_F(KitDevice, LimitsEqualTheStandardLibrarys) {
  EXPECT_TRUE((device_limits_are_standard<bool, char, wchar_t, char16_t, char32_t>()));
  EXPECT_TRUE((device_limits_are_standard<signed char, short, int, long, long long>()));
  EXPECT_TRUE((device_limits_are_standard<unsigned char, unsigned short, unsigned, unsigned long,
                                          unsigned long long>()));
  EXPECT_TRUE((device_limits_are_standard<float, double>()));
}

// Earlier releases of libcu++ do not know the 16-bit floats.
#if defined(CCCL_VERSION) && CCCL_VERSION >= 2008000
template <class T>
void expect_binary_format(int fraction_bits, int max_exponent) {
  constexpr auto kLimits = limit_values<T>();
  const float epsilon = std::ldexp(1.0F, -fraction_bits);
  const float min = std::ldexp(1.0F, 1 - max_exponent);
  const float max = std::ldexp(2 - epsilon, max_exponent);
  const float expected[] = {min, max, -max, epsilon, 0.5F, min * epsilon, INFINITY};
  for (int i = 0; i < 7; ++i) EXPECT_EQ(static_cast<float>(kLimits.values[i]), expected[i]) << i;
  EXPECT_TRUE(std::isnan(static_cast<float>(kLimits.values[7])));
  EXPECT_TRUE(std::isnan(static_cast<float>(kLimits.values[8])));
  EXPECT_TRUE(numeric_limits<T>::is_signed);
}

TEST(KitWithoutGpu, LimitsOf16BitFloats) {
  expect_binary_format<__half>(10, 15);
  expect_binary_format<__nv_bfloat16>(7, 127);
}

TEST_F(KitDevice, LimitsOf16BitFloatsEqualTheHosts) {
  EXPECT_TRUE(device_limits_are(limit_values<__half>()));
  EXPECT_TRUE(device_limits_are(limit_values<__nv_bfloat16>()));
}
#endif

}  // namespace
}  // namespace kit_test
