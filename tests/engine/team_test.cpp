#include "device/cpu/team.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <numeric>
#include <thread>

namespace voxweld {
namespace {

std::vector<int> visits_of(Team& team, std::uint32_t count) {
  std::vector<int> visits(count);
  team.share(count, 4, [&](int /*member*/, std::uint32_t begin, std::uint32_t end) {
    for (std::uint32_t i = begin; i < end; ++i) atomic_add(visits.at(i), 1);
  });
  return visits;
}

TEST(Team, TakesEveryStepOnce) {
  for (const int threads : {1, 2, 7}) {
    Team team(threads);
    for (const std::uint32_t count : {0, 1, 5, 6, 29, 10007}) {
      EXPECT_EQ(visits_of(team, count), std::vector<int>(count, 1)) << threads << " " << count;
    }
  }
}

TEST(Team, WorksInsideTheCallersParallelRegion) {
#pragma omp parallel num_threads(2)
  {
    Team team(4);
    EXPECT_EQ(visits_of(team, 1000), std::vector<int>(1000, 1));
  }
}

TEST(Team, HelpersTakePartAlsoAfterTheyHaveSlept) {
  Team team(2);
  for (int round = 0; round < 2; ++round) {
    std::atomic<int> members = 0;
    team.share(2, 1, [&](int member, std::uint32_t /*begin*/, std::uint32_t /*end*/) {
      members |= 1 << member;
      while (members != 3) std::this_thread::yield();
    });
    EXPECT_EQ(members, 3);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST(Team, CopiesEveryByte) {
  for (const std::size_t size : {0, 100, 1000003}) {
    std::vector<unsigned char> from(size);
    std::iota(from.begin(), from.end(), 1);
    from.push_back(0);
    std::vector<unsigned char> to(size + 1);
    copy_with_helpers(3, to.data(), from.data(), size);
    EXPECT_TRUE(to == from) << size;
  }
}

TEST(Team, NoMemberIsInTwoCallsAtOnce) {
  Team team(4);
  std::atomic<bool> busy[4]{};
  team.share(1000, 1, [&](int member, std::uint32_t /*begin*/, std::uint32_t /*end*/) {
    EXPECT_FALSE(busy[member].exchange(true));
    std::this_thread::yield();
    busy[member] = false;
  });
}

}  // namespace
}  // namespace voxweld
