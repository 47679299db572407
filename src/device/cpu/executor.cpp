#include "device/cpu/executor.hpp"

#include <numeric>

#include "core/stage_times.hpp"

namespace voxweld {

CpuExecutor::CpuExecutor(int threads)
    : team_(threads),
      parts_(static_cast<std::size_t>(threads)),
      instruction_set_(choose_instruction_set()) {}

CpuExecutor::Scope CpuExecutor::enter() {
  if (StageTimes::current() != nullptr) stage_start_ = std::chrono::steady_clock::now();
  return {};
}

void CpuExecutor::end_stage(const char* name) {
  StageTimes* times = StageTimes::current();
  if (times == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  times->milliseconds[name] +=
      std::chrono::duration<double, std::milli>(now - stage_start_).count();
  stage_start_ = now;
}

void CpuExecutor::sort(const Word64* keys, const Array<Word64>& sorted) {
  copy(sorted.data(), keys, sorted.size());
  std::sort(sorted.host().begin(), sorted.host().end());
}

void CpuExecutor::exclusive_sum(const Array<Word64>& values) {
  const int parts = team_.size();
  const std::span<Word64> all = values.host();
  const auto part = [&](int number) {
    const std::size_t begin = all.size() * number / parts;
    return all.subspan(begin, all.size() * (number + 1) / parts - begin);
  };
  std::vector<Word64> starts(static_cast<std::size_t>(parts));
  team_.share(parts - 1, 1, [&](int /*member*/, int begin, int end) {
    for (int i = begin; i < end; ++i) starts[i + 1] = std::reduce(part(i).begin(), part(i).end());
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  team_.share(parts, 1, [&](int /*member*/, int begin, int end) {
    for (int i = begin; i < end; ++i)
      std::exclusive_scan(part(i).begin(), part(i).end(), part(i).begin(), starts[i]);
  });
}

}  // namespace voxweld
