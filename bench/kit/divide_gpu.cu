// Division throughput on the GPU: the kit, the built-in operator and cuda::fast_mod_div.
#include <cstdint>
#include <cstdio>
#include <cuda/version>
#include <stdexcept>
#include <type_traits>
#include <voxweld/kit/arrays.hpp>
#include <voxweld/kit/devices.hpp>
#include <voxweld/kit/int_fastdiv.hpp>

#include "gpu_timing.cuh"

#define HAS_FAST_MOD_DIV (CCCL_VERSION >= 3001000)
#if HAS_FAST_MOD_DIV
#include <cuda/cmath>
#endif

namespace {

using namespace voxweld::kit;

constexpr int kBlocks = 2112;
constexpr int kThreads = 256;
constexpr int kChains = 8;
constexpr int kSteps = 2048;
constexpr int kRounds = 5;

template <class T, class Divisor>
__global__ void divide_chains(Divisor divisor, T salt, PtrSz<T> results) {
  const unsigned thread = blockIdx.x * kThreads + threadIdx.x;
  T x[kChains];
  for (int i = 0; i < kChains; ++i) {
    x[i] = static_cast<T>((thread * kChains + i) * 0x9E3779B97F4A7C15ULL);
  }
  for (int step = 0; step < kSteps; ++step) {
    for (T& value : x) value = (value / divisor) ^ salt;
  }
  for (int i = 0; i < kChains; ++i) results[i * kBlocks * kThreads + thread] = x[i];
}

/// Times divisors of several types that all hold one value, and checks that they agree.
template <class T>
class Contest {
 public:
  template <class Divisor>
  void enter(const char* name, Divisor divisor) {
    names_.push_back(name);
    const PtrSz<T> results = results_.emplace_back(kChains * kBlocks * kThreads);
    launches_.emplace_back([=] {
      divide_chains<<<kBlocks, kThreads>>>(divisor, static_cast<T>(0xD6E8FEB86659FD93), results);
    });
  }

  /// Prints each rate, and how many times faster the first entrant is.
  void report() const {
    const auto times_ms = median_times_ms(launches_, kRounds);
    constexpr double kDivisions = 1.0 * kBlocks * kThreads * kChains * kSteps;
    std::vector<T> first;
    std::vector<T> other;
    results_[0].download(first);
    for (std::size_t i = 0; i < names_.size(); ++i) {
      results_[i].download(other);
      if (other != first) throw std::runtime_error(std::string(names_[i]) + " disagrees");
      std::printf("  %s %.0f", names_[i], kDivisions / times_ms[i] / 1e6);
      if (i > 0) std::printf(" (%.2fx)", times_ms[i] / times_ms[0]);
    }
    std::printf("\n");
  }

 private:
  std::vector<const char*> names_;
  std::vector<DeviceArray<T>> results_;
  std::vector<std::function<void()>> launches_;
};

template <class T>
void measure(const char* type, std::initializer_list<T> divisors) {
  for (const T divisor : divisors) {
    Contest<T> contest;
    contest.enter("Divider", Divider<T>(divisor));
    contest.enter("built-in", divisor);
    if constexpr (std::is_same_v<T, int>) contest.enter("int_fastdiv", int_fastdiv(divisor));
    if constexpr (std::is_same_v<T, std::uint32_t>) {
      contest.enter("Divider/kFp64", Divider<T, DivideBy::kFp64>(divisor));
    }
#if HAS_FAST_MOD_DIV
    // It takes no negative dividend or divisor.
    if constexpr (std::is_unsigned_v<T>)
      contest.enter("fast_mod_div", cuda::fast_mod_div<T>(divisor));
#endif
    std::printf("%-6s / %-8lld", type, static_cast<long long>(divisor));
    contest.report();
  }
}

}  // namespace

int main() try {
  printShortCudaDeviceInfo(0);
  std::printf("Billions of divisions a second, and Divider's lead. CCCL %d.%d%s\n",
              CCCL_MAJOR_VERSION, CCCL_MINOR_VERSION,
              HAS_FAST_MOD_DIV ? "" : ", which lacks cuda::fast_mod_div");
  measure<std::uint32_t>("uint32", {7, 640, 1000003});
  measure<std::int32_t>("int32", {7, -640, 1000003});
  measure<std::uint64_t>("uint64", {7, 640, 1000003});
  measure<std::int64_t>("int64", {7, -640, 1000003});
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
