#include "device/cpu/simd.hpp"

#include <cstdlib>
#include <string>
#include <vector>

#include "voxweld/error.hpp"

namespace voxweld {

InstructionSet choose_instruction_set() {
  std::vector supported{InstructionSet::baseline};
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) supported.push_back(InstructionSet::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
    supported.push_back(InstructionSet::avx512);
  }
#endif
  const char* wanted = std::getenv("VOXWELD_SIMD");
  if (wanted == nullptr || *wanted == '\0') return supported.back();
  std::string names;
  for (const InstructionSet set : supported) {
    const std::string name = name_of(set);
    if (name == wanted) return set;
    names += (names.empty() ? "" : ", ") + name;
  }
  throw Error("VOXWELD_SIMD is '" + std::string(wanted) + "', but this CPU has only " + names);
}

const char* name_of(InstructionSet set) {
  constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};
  return kNames[static_cast<int>(set)];
}

}  // namespace voxweld
