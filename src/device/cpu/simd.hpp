// Loops that are compiled once for each instruction set, and chosen at run time.
#pragma once

#include <type_traits>
#include <utility>

#include "core/lanes.hpp"

namespace voxweld {

enum class InstructionSet { baseline, avx2, avx512 };

/// The widest that this CPU has, unless the environment's VOXWELD_SIMD names another.
InstructionSet choose_instruction_set();
const char* name_of(InstructionSet set);

/// `Loop::run<Pack>`, whose type is `Loop::Signature`, with one instruction set's pack. The
/// packs.cpp of the loop's stage instantiates it.
template <InstructionSet kSet, class Loop, class Signature = typename Loop::Signature>
struct Compiled;

template <InstructionSet kSet, class Loop, class Result, class... Args>
struct Compiled<kSet, Loop, Result(Args...)> {
  static Result run(Args... args);
};

template <class Loop>
typename Loop::Signature* compiled_for(InstructionSet set) {
  static constexpr typename Loop::Signature* kVersions[] = {
      Compiled<InstructionSet::baseline, Loop>::run,
#ifdef __x86_64__
      Compiled<InstructionSet::avx2, Loop>::run,
      Compiled<InstructionSet::avx512, Loop>::run,
#endif
  };
  return kVersions[static_cast<int>(set)];
}

/// The widest pack. Every instruction set takes this many columns of a row at a call.
inline constexpr int kRunLength = 16;

/// Does a job for the run that starts at `left` in a row of `width`, and adds up its results.
template <class Job, class... More>
struct PackRun {
  using Result =
      decltype(std::declval<const Job&>().template run<OneLane>(0, 0, std::declval<More&>()...));
  using Signature = Result(const Job&, int, int, int, More&...);

  template <class Lanes>
  static Result run(const Job& job, int left, int y, int width, More&... more) {
    const int end = lesser(left + kRunLength, width);
    if constexpr (std::is_void_v<Result>) {
      for (int x = left; x < end; x += Lanes::kCount) job.template run<Lanes>(x, y, more...);
    } else {
      Result total{};
      for (int x = left; x < end; x += Lanes::kCount) {
        total += job.template run<Lanes>(x, y, more...);
      }
      return total;
    }
  }
};

}  // namespace voxweld
