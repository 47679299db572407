#include <gtest/gtest.h>

#include <vector>

#include "device/cpu/memory.hpp"

namespace voxweld {
namespace {

constexpr std::size_t kMib = std::size_t{1} << 20;

std::vector<std::shared_ptr<void>> take_many(Recycler& recycler, int count, std::size_t bytes) {
  std::vector<std::shared_ptr<void>> pieces(count);
  for (auto& piece : pieces) piece = recycler.take(bytes);
  return pieces;
}

TEST(Recycler, KeepsAsMuchAsItMayAndLendsItAgain) {
  Recycler recycler;
  take_many(recycler, 200, kMib);
  EXPECT_LE(recycler.kept_bytes(), Recycler::kLeastLimit);

  recycler.keep_up_to(150 * kMib);
  take_many(recycler, 200, kMib);
  EXPECT_LE(recycler.kept_bytes(), 150 * kMib);
  EXPECT_GT(recycler.kept_bytes(), 145 * kMib);
  const auto held = take_many(recycler, 150, kMib);
  EXPECT_EQ(recycler.kept_bytes(), 0);
}

TEST(Recycler, LetsGoOfWhatAGrowingArrayHasOutgrown) {
  Recycler recycler;
  recycler.keep_up_to(1000 * kMib);
  for (std::size_t bytes = 8 * kMib; bytes < 100 * kMib; bytes += bytes / 4) {
    recycler.take(bytes).reset();
    EXPECT_GE(recycler.kept_bytes(), bytes);
    EXPECT_LT(recycler.kept_bytes(), bytes + bytes / 4);
  }
}

}  // namespace
}  // namespace voxweld
