#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "voxweld/error.hpp"
#include "voxweld/scan.hpp"

namespace voxweld::testing {

inline std::vector<ScanFrame> read_all(Scan& scan) {
  std::vector<ScanFrame> frames;
  while (std::optional<ScanFrame> frame = scan.next()) frames.push_back(*frame);
  return frames;
}

inline std::vector<ScanFrame> read_all(Scan&& scan) { return read_all(scan); }

/// The largest difference between their matrices; infinite if there is no pose.
inline double difference(const std::optional<Pose>& pose, const Pose& expected) {
  if (!pose) return INFINITY;
  double largest = 0;
  for (int i = 0; i < 16; ++i) {
    largest = std::max(largest, std::abs(pose->matrix()[i] - expected.matrix()[i]));
  }
  return largest;
}

inline double difference(const Intrinsics& a, const Intrinsics& b) {
  return std::abs(a.fx - b.fx) + std::abs(a.fy - b.fy) + std::abs(a.cx - b.cx) +
         std::abs(a.cy - b.cy);
}

/// With each option as <name>, so that it differs from the same word in plain text.
inline std::string marked(const Message& message) {
  return message.spelled([](const Option& option) { return '<' + std::string(option.name) + '>'; });
}

/// The marked message of the Error that `work` throws.
template <class Work>
std::string error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return marked(error.message());
  }
  return "(nothing was thrown)";
}

inline ::testing::AssertionResult says(const std::string& message,
                                       std::initializer_list<const char*> parts) {
  for (const char* part : parts) {
    if (message.find(part) == std::string::npos) {
      return ::testing::AssertionFailure() << "'" << part << "' is not in: " << message;
    }
  }
  return ::testing::AssertionSuccess();
}

inline std::string warnings_of(const Scan& scan) {
  std::string all;
  for (const Message& warning : scan.warnings()) all += marked(warning) + '\n';
  return all;
}

}  // namespace voxweld::testing
