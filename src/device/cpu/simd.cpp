#include "device/cpu/simd.hpp"

#include <cstdlib>
#include <vector>

#include "voxweld/error.hpp"

namespace voxweld {

InstructionSet choose_instruction_set() {
  std::vector<InstructionSet> supported{{"baseline", kBaselineLoops}};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) supported.push_back({"avx2", kAvx2Loops});
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
    supported.push_back({"avx512", kAvx512Loops});
  }
#endif
  const char* wanted = std::getenv("VOXWELD_SIMD");
  if (wanted == nullptr || *wanted == '\0') return supported.back();
  std::string names;
  for (const InstructionSet& set : supported) {
    if (set.name == wanted) return set;
    names += (names.empty() ? "" : ", ") + set.name;
  }
  throw Error("VOXWELD_SIMD is '" + std::string(wanted) + "', but this CPU has only " + names);
}

}  // namespace voxweld
