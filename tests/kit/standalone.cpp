// Compiled as C++17 and C++20 by each compiler, with nothing but the include paths.
#include <fast_intdiv.h>

#include "mdspan_checks.hpp"
#include "portable_checks.hpp"

#if __has_include(<cuda_runtime_api.h>)
#include <pcl/gpu/containers/device_array.h>
#include <pcl/gpu/containers/initialization.h>

template class voxweld::kit::DeviceArray<float>;
template class voxweld::kit::DeviceArray2D<float>;
template class voxweld::kit::PinnedArray<float>;

class PCL_EXPORTS AsInPclsModules {};
#endif

namespace kit_test {

static_assert(check_constexpr_members() == 0);
static_assert(limit_values<const long double>().values[4] == 0.5L);

template <class... T>
constexpr bool kTriviallyCopyable = (std::is_trivially_copyable_v<T> && ...);
static_assert(kTriviallyCopyable<DevPtr<int>, PtrSz<int>, PtrStep<const int>, PtrStepSz<int>,
                                 Divider<int>, Divider<std::uint64_t>, int_fastdiv>);
static_assert(std::is_same_v<DevPtr<const int>::elem_type, const int>);
static_assert(std::is_same_v<decltype(std::declval<const PtrStep<int>>()(0, 0)), const int&>);
static_assert(std::is_same_v<decltype(std::declval<const PtrSz<int>>()[0]), const int&>);
static_assert(!std::is_convertible_v<PtrStepSz<const int>, PtrStepSz<int>>);
static_assert(!std::is_convertible_v<PtrSz<int>, PtrSz<const float>>);
static_assert(!std::is_convertible_v<int, Divider<int>>);
static_assert(!std::is_constructible_v<Divider<int>, std::size_t>);
static_assert(!std::is_constructible_v<Divider<std::int64_t>, double>);

static_assert(sizeof(int_fastdiv) == 80);

struct Custom {};

}  // namespace kit_test

template <>
struct pcl::device::numeric_limits<kit_test::Custom> {};

#ifdef __CUDACC__
__global__ void use_on_device(int* line) { *line = kit_test::check_constexpr_members(); }
#endif
