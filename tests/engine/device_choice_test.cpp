// Which device a volume gets, and how much of its memory. None of this needs a GPU.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "device/cpu/free_memory.hpp"
#include "engine/private_support.hpp"
#include "voxweld/error.hpp"

namespace voxweld::test {
namespace {

namespace fs = std::filesystem;
using engine::choose_device;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr std::size_t kGiB = std::size_t{1} << 30;

CudaDevices three_gpus() {
  return {{{.device = {"cuda:0", ""}, .ordinal = 0, .is_too_old = true},
           {.device = {"cuda:1", ""}, .ordinal = 1},
           {.device = {"cuda:2", ""}, .ordinal = 2}},
          ""};
}
std::string second_is_full(int ordinal) { return ordinal == 1 ? "is full" : ""; }
std::string none_runs(int /*ordinal*/) { return "cannot run this build"; }

TEST(DeviceChoice, AutoPassesOverGpusThatCannotServeAndSaysWhy) {
  const engine::DeviceChoice third = choose_device("auto", three_gpus, second_is_full);
  EXPECT_EQ(third.name, "cuda:2");
  EXPECT_EQ(third.note, "cuda:0 is older than compute capability 7.5; cuda:1 is full");
  const engine::DeviceChoice cpu = choose_device("auto", three_gpus, none_runs);
  EXPECT_EQ(cpu.name, "cpu");
  EXPECT_THAT(cpu.note, HasSubstr("cuda:2 cannot run this build"));
  EXPECT_EQ(choose_device("auto", [] { return CudaDevices{{}, "no driver"}; }).note, "");
}

TEST(DeviceChoice, ANamedGpuIsHadOrRefused) {
  EXPECT_EQ(choose_device("cuda", three_gpus, second_is_full).name, "cuda:2");
  EXPECT_EQ(choose_device("cuda:2", three_gpus, second_is_full).note, "");
  const auto refused = [](const char* name, auto probe, const char* cause) {
    EXPECT_THAT([&] { choose_device(name, three_gpus, probe); },
                ThrowsMessage<Error>(HasSubstr(cause)));
  };
  refused("cuda:1", second_is_full, "cuda:1 is full");
  refused("cuda", none_runs, "cuda:1 cannot run");
  refused("cuda:3", none_runs, "cuda:0, cuda:1, cuda:2");
}

TEST(DefaultCap, LeavesRoomToSaveTheMap) {
  using engine::default_max_memory;
  const Gpu large{.device = {}, .bytes = 80'000'000'000};
  const Gpu jetson{.device = {}, .bytes = 8 * kGiB, .shares_host_memory = true};
  EXPECT_GT(default_max_memory(120 * kGiB, nullptr), 62e9);
  EXPECT_GT(default_max_memory(120 * kGiB, &large), 62e9);
  EXPECT_LT(default_max_memory(120 * kGiB, &large), large.bytes);
  EXPECT_LT(default_max_memory(16 * kGiB, &large), 16 * kGiB);
  EXPECT_LT(default_max_memory(6 * kGiB, &jetson), 3 * kGiB);
  EXPECT_LT(default_max_memory(kGiB, nullptr), kGiB / 2);
}

class DefaultCaps : public OnDevice {};
VOXWELD_ON_BOTH_DEVICES(DefaultCaps);

TEST_P(DefaultCaps, EveryVolumeHasOne) {
  const Volume volume = make();
  EXPECT_GT(volume.options().max_memory, volume.memory_bytes());
  EXPECT_LT(volume.options().max_memory, free_host_memory());
  EXPECT_EQ(volume.device_note(), "");
}

class FreeMemory : public testing::Test {
 protected:
  FreeMemory() {
    std::string name = (fs::temp_directory_path() / "voxweld-XXXXXX").string();
    root = mkdtemp(name.data());
    write("proc/meminfo", "MemTotal: 9000000 kB\nMemAvailable:  1048576 kB\n");
  }
  ~FreeMemory() override { fs::remove_all(root); }

  template <class Content>
  void write(const char* name, const Content& content) const {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  }

  fs::path root;
};

TEST_F(FreeMemory, HeedsTheTightestCgroupAbove) {
  write("proc/self/cgroup", "0::/jobs/one\n");
  write("sys/fs/cgroup/jobs/one/memory.max", "max\n");
  EXPECT_EQ(free_host_memory(root), kGiB);
  write("sys/fs/cgroup/jobs/memory.max", 500 * kMiB);
  write("sys/fs/cgroup/jobs/memory.current", 300 * kMiB);
  write("sys/fs/cgroup/jobs/memory.stat", "anon 7\ninactive_file " + std::to_string(100 * kMiB));
  EXPECT_EQ(free_host_memory(root), 300 * kMiB);
}

TEST_F(FreeMemory, HeedsAContainersVersion1Cgroup) {
  write("proc/self/cgroup", "5:cpu:/docker/a\n4:memory:/docker/a\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", 256 * kMiB);
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", 56 * kMiB);
  EXPECT_EQ(free_host_memory(root), 200 * kMiB);
}

}  // namespace
}  // namespace voxweld::test
