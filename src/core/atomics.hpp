// Relaxed atomics for both back ends. The end of a parallel loop orders everything else.
#pragma once

#include "core/portable.hpp"

namespace voxweld {

/// The 64-bit type that CUDA's atomics are declared for.
using Word64 = unsigned long long;

/// May be stale on a GPU, so only an atomic operation may act on what it shows to be missing.
template <class T>
VOXWELD_INLINE T atomic_peek(const T& target) {
#ifdef __CUDA_ARCH__
  return target;
#else
  return __atomic_load_n(&target, __ATOMIC_RELAXED);
#endif
}

/// Each of the following returns the value that it found.
template <class T>
VOXWELD_INLINE T atomic_add(T& target, T amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&target, amount);
#else
  return __atomic_fetch_add(&target, amount, __ATOMIC_RELAXED);
#endif
}

VOXWELD_INLINE std::uint32_t atomic_or(std::uint32_t& target, std::uint32_t bits) {
#ifdef __CUDA_ARCH__
  return atomicOr(&target, bits);
#else
  return __atomic_fetch_or(&target, bits, __ATOMIC_RELAXED);
#endif
}

VOXWELD_INLINE std::uint32_t atomic_exchange(std::uint32_t& target, std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return atomicExch(&target, value);
#else
  return __atomic_exchange_n(&target, value, __ATOMIC_RELAXED);
#endif
}

template <class T>
VOXWELD_INLINE T atomic_replace(T& target, T expected, T desired) {
#ifdef __CUDA_ARCH__
  return atomicCAS(&target, expected, desired);
#else
  __atomic_compare_exchange_n(&target, &expected, desired, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
  return expected;
#endif
}

template <class T>
VOXWELD_INLINE void atomic_raise(T& target, T value) {
#ifdef __CUDA_ARCH__
  atomicMax(&target, value);
#else
  for (T seen = atomic_peek(target); seen < value;) {
    const T found = atomic_replace(target, seen, value);
    seen = found == seen ? value : found;
  }
#endif
}

/// Sets a flag in a mailbox, once the host can see all that this thread wrote before.
VOXWELD_INLINE void signal_host(std::uint32_t& flag) {
#ifdef __CUDA_ARCH__
  __threadfence_system();
#endif
  static_cast<volatile std::uint32_t&>(flag) = 1;
}

}  // namespace voxweld
