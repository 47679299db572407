#pragma once

#include <map>
#include <string>

namespace voxweld {

/// While one exists, the engine calls of its thread add up their stages' times in it. Stages that
/// would overlap then run one after another.
class StageTimes {
 public:
  StageTimes() { current() = this; }
  ~StageTimes() { current() = nullptr; }
  StageTimes(const StageTimes&) = delete;
  StageTimes& operator=(const StageTimes&) = delete;

  static StageTimes*& current() {
    static thread_local StageTimes* times = nullptr;
    return times;
  }

  std::map<std::string, double> milliseconds;
};

}  // namespace voxweld
