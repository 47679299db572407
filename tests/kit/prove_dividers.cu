// Compares the dividers with the built-in operators on a GPU: exhaustively for 32 bits, and on
// samples for 64. With --quick, on a 4096th of the cases.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <set>
#include <voxweld/kit/arrays.hpp>
#include <voxweld/kit/devices.hpp>

#include "division_oracle.hpp"

namespace {

using namespace kit_test;
using namespace voxweld::kit;
using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

constexpr unsigned kBlocks = 4096;
constexpr unsigned kThreads = 256;
constexpr std::size_t kFullyTriedDivisors = 1024;

struct Tally {
  unsigned long long cases = 0;
  unsigned long long wrong = 0;
  unsigned long long wrong_divisor = 0;
};

__device__ void record(Tally* total, unsigned cases, unsigned wrong, uint64_t divisor) {
  atomicAdd(&total->cases, cases);
  if (wrong == 0) return;
  atomicAdd(&total->wrong, wrong);
  total->wrong_divisor = divisor;
}

/// Every `stride`th of 2^32 divisors, built on the device: all there are for 32 bits, else samples.
template <class N, class T, class Tested>
__global__ void try_divisors(uint32_t stride, Tally* total) {
  unsigned cases = 0;
  unsigned wrong = 0;
  T wrong_divisor = 0;
  for (uint64_t i = blockIdx.x * kThreads + threadIdx.x; i * stride <= UINT32_MAX;
       i += kBlocks * kThreads) {
    const T divisor = sizeof(T) == 4 ? static_cast<T>(i * stride) : sample<T>(i);
    const Tested divider(divisor);
    const CriticalDividends<N> dividends(divisor);
#pragma unroll 1
    for (const N n : dividends.values) {
      ++cases;
      if (is_exact(n, divisor, divider)) continue;
      ++wrong;
      wrong_divisor = divisor;
    }
  }
  record(total, cases, wrong, wrong_divisor);
}

/// Every `stride`th 32-bit dividend, over a divider that was built on the host.
template <class T, class Tested>
__global__ void try_dividends(T divisor, Tested divider, uint32_t stride, Tally* total) {
  const unsigned count = (uint64_t{1} << 32) / (kBlocks * kThreads) / stride;
  const unsigned thread = blockIdx.x * kThreads + threadIdx.x;
  unsigned wrong = 0;
  for (unsigned i = 0; i < count; ++i) {
    const auto n = static_cast<T>((thread * count + i) * stride);
    const auto expected = built_in_divmod(n, divisor);
    wrong += (n / divider != expected.quotient) | (n % divider != expected.remainder);
  }
  record(total, count, wrong, divisor);
}

template <class Launch>
bool report(const char* name, const char* scope, uint64_t expected_cases, Launch launch) {
  Tally tally;
  DeviceArray<Tally> total;
  total.upload(&tally, 1);
  launch(total.ptr());
  check(cudaGetLastError(), "launching a proof");
  total.download(&tally);
  std::printf("%-24s %-32s %14llu cases, %llu wrong\n", name, scope, tally.cases, tally.wrong);
  if (tally.wrong != 0) std::printf("  for one, with the divisor %#llx\n", tally.wrong_divisor);
  std::fflush(stdout);
  return tally.wrong == 0 && tally.cases == expected_cases;
}

template <class N, class T, class Tested = Divider<T>>
bool prove_divisors(const char* name, uint32_t stride) {
  const uint64_t cases = (uint64_t{1} << 32) / stride * kCriticalDividends;
  return report(name, "divisors on critical dividends", cases, [&](Tally* total) {
    try_divisors<N, T, Tested><<<kBlocks, kThreads>>>(stride, total);
  });
}

template <class T, class Tested = Divider<T>>
bool prove_dividends(const char* name, uint32_t stride) {
  std::set<T> divisors;
  for (uint64_t i = 0; divisors.size() < kFullyTriedDivisors; ++i) divisors.insert(sample<T>(i));
  const uint64_t cases = (uint64_t{1} << 32) / stride * kFullyTriedDivisors;
  return report(name, "dividends over 1024 divisors", cases, [&](Tally* total) {
    for (const T divisor : divisors) {
      try_dividends<<<kBlocks, kThreads>>>(divisor, Tested(divisor), stride, total);
    }
  });
}

}  // namespace

int main(int argc, char** argv) try {
  const bool quick = argc == 2 && std::strcmp(argv[1], "--quick") == 0;
  if (argc > 1 && !quick) {
    std::fprintf(stderr, "usage: %s [--quick]\n", argv[0]);
    return 2;
  }
  if (getCudaEnabledDeviceCount() == 0) {
    std::puts("skipped: no GPU");
    return 77;
  }
  const uint32_t stride = quick ? 4096 : 1;
  const uint32_t stride_64 = quick ? 4096 : 16;
  using Fp64Divider = Divider<uint32_t, DivideBy::kFp64>;
  bool exact = prove_divisors<uint32_t, uint32_t>("uint32", stride);
  exact &= prove_divisors<uint32_t, uint32_t, Fp64Divider>("uint32, kFp64", stride);
  exact &= prove_divisors<int32_t, int32_t>("int32", stride);
  exact &= prove_divisors<uint32_t, int32_t, int_fastdiv>("uint32 over int_fastdiv", stride);
  exact &= prove_divisors<int64_t, int32_t>("int64 over int32", stride);
  exact &= prove_divisors<uint64_t, uint64_t>("uint64", stride_64);
  exact &= prove_divisors<int64_t, int64_t>("int64", stride_64);
  exact &= prove_dividends<uint32_t>("uint32", stride);
  exact &= prove_dividends<uint32_t, Fp64Divider>("uint32, kFp64", stride);
  exact &= prove_dividends<int32_t>("int32", stride);
  std::puts(exact ? "exact" : "NOT EXACT");
  return exact ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
