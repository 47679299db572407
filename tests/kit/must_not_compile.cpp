// Each case is compiled alone, and must fail with the message that CMakeLists.txt names.
#include <pcl/gpu/containers/kernel_containers.h>

#include <voxweld/kit/divider.hpp>

// Clients may define this name themselves while they do not include limits.hpp.
#ifndef LIMITS_OF_A_STRUCT
namespace pcl::device {
template <class T>
struct numeric_limits {};
}  // namespace pcl::device
#endif

using voxweld::kit::Divider;

#if defined(LIMITS_OF_A_STRUCT)
#include <pcl/gpu/utils/device/limits.hpp>
struct Point {};
const auto result = pcl::device::numeric_limits<Point>::max();
#elif defined(DIVIDER_OF_FLOAT)
const Divider<float> result;
#elif defined(FP64_OF_64_BITS)
const Divider<std::uint64_t, voxweld::kit::DivideBy::kFp64> result;
#elif defined(FLOAT_DIVIDEND)
const auto result = 1.5 / Divider<int>(2);
#else
static_assert(3 / Divider<int>(2) == 1);
#endif
