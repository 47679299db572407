#pragma once

#include <gtest/gtest.h>

#include <voxweld/kit/devices.hpp>

namespace kit_test {

class NeedsGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (voxweld::kit::getCudaEnabledDeviceCount() == 0) GTEST_SKIP() << "no GPU";
  }
};

}  // namespace kit_test
