// A plain division loop over an array: the kit, libdivide's two forms and the built-in operator.
#include <libdivide.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <random>
#include <stdexcept>
#include <voxweld/kit/divider.hpp>

namespace {

constexpr std::size_t kElements = 1024;  // Input and output stay in the L1 cache.
constexpr int kPasses = 100;
constexpr int kRounds = 1000;

/// In order: Divider, libdivide's branching form, its branch-free form, the built-in operator.
using Times = std::array<double, 4>;

template <class T>
struct alignas(64) Arrays {
  std::array<T, kElements> in;
  // Loads would wait for unrelated stores if the two arrays shared their offsets within a page.
  std::array<char, 2048> gap;
  std::array<T, kElements> out;
};

double cpu_time_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
}

template <class T, class Divisor>
[[gnu::noinline]] void divide_all(const T* in, T* out, std::size_t count, const Divisor& shared) {
  const Divisor divisor = shared;  // A copy, which a store to `out` cannot change.
  for (std::size_t i = 0; i < count; ++i) out[i] = in[i] / divisor;
}

/// Nanoseconds for each division. Throws if a quotient is wrong.
template <class T, class Divisor>
double time_ns(Arrays<T>& arrays, T value) {
  const auto& in = arrays.in;
  auto& out = arrays.out;
  out.fill(0);
  const Divisor divisor(value);
  const volatile std::size_t count = in.size();  // Unknown to the optimiser, as in real use.
  const double start = cpu_time_ns();
  for (int pass = 0; pass < kPasses; ++pass) divide_all(in.data(), out.data(), count, divisor);
  const double elapsed = cpu_time_ns() - start;
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (out[i] != in[i] / value) throw std::runtime_error("a quotient is wrong");
  }
  return elapsed / (kPasses * kElements);
}

void print_row(const Times& times) {
  std::printf(" %9.3f %10.3f %12.3f %9.3f %6.2fx\n", times[0], times[1], times[2], times[3],
              std::min(times[1], times[2]) / times[0]);
}

template <class T>
void measure(const char* type, const std::array<T, 3>& divisors) {
  Arrays<T> arrays{};
  std::mt19937_64 random;
  for (T& value : arrays.in) value = static_cast<T>(random());

  std::array<Times, 3> best{};
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t d = 0; d < divisors.size(); ++d) {
      const volatile T divisor = divisors[d];
      const Times times{time_ns<T, voxweld::kit::Divider<T>>(arrays, divisor),
                        time_ns<T, libdivide::divider<T>>(arrays, divisor),
                        time_ns<T, libdivide::branchfree_divider<T>>(arrays, divisor),
                        time_ns<T, T>(arrays, divisor)};
      for (std::size_t i = 0; i < times.size(); ++i) {
        if (round == 0 || times[i] < best[d][i]) best[d][i] = times[i];
      }
    }
  }

  Times mean{};
  for (std::size_t d = 0; d < divisors.size(); ++d) {
    std::printf("%-6s %8lld", type, static_cast<long long>(divisors[d]));
    print_row(best[d]);
    for (std::size_t i = 0; i < mean.size(); ++i) mean[i] += best[d][i] / divisors.size();
  }
  std::printf("%-6s %8s", type, "mean");
  print_row(mean);
}

}  // namespace

int main() try {
  std::printf("Nanoseconds a division, best of %d; the lead is over libdivide's better form.\n",
              kRounds);
  std::printf("type    divisor   Divider  branching  branch-free  built-in    lead\n");
  measure<std::uint32_t>("uint32", {7, 640, 1000003});
  measure<std::int32_t>("int32", {7, -640, 1000003});
  measure<std::uint64_t>("uint64", {7, 640, 1000003});
  measure<std::int64_t>("int64", {7, -640, 1000003});
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
