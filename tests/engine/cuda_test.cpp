// What only the GPU back end does: GPU memory in and out, streams, and matching the CPU.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <thread>

#include "engine/support.hpp"
#include "voxweld/error.hpp"
#include "voxweld/kit/arrays.hpp"
#include "voxweld/slam.hpp"

namespace voxweld::test {
namespace {

template <class T>
Array<T> downloaded(const Array<T>& array) {
  EXPECT_EQ(array.memory(), Memory::cuda);
  std::vector<T> host(array.size());
  kit::check(
      cudaMemcpy(host.data(), array.data(), array.size() * sizeof(T), cudaMemcpyDeviceToHost),
      "download");
  return host;
}

template <class T>
bool equal(const Array<T>& a, const Array<T>& b) {
  return std::equal(a.host().begin(), a.host().end(), b.host().begin(), b.host().end());
}

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "no GPU";
  }

  static Volume make(const char* device = "cuda") {
    return Volume({.voxel_size = 0.02, .device = device, .initial_blocks = 256});
  }

  const Recording pan{simulate::furnished_room(), kinect(), simulate::pan(6, 40)};
};

TEST_F(Cuda, FusesToTheSameBitsAsTheCpu) {
  Volume gpu = make();
  Volume cpu = make("cpu");
  for (Volume* volume : {&gpu, &cpu}) {
    volume->integrate(pan.frames);
    volume->integrate(pan.frames[0].frame, moved(0, 0, 0.5), {.carve = true});
  }
  EXPECT_TRUE(gpu.export_voxels() == cpu.export_voxels());
  EXPECT_TRUE(equal(gpu.extract_mesh().vertices, cpu.extract_mesh().vertices));
  EXPECT_TRUE(equal(gpu.extract_mesh().triangles, cpu.extract_mesh().triangles));
}

// The map lists a checksum of each frame's readings, also of those beyond its range.
TEST_F(Cuda, ScalesDepthToTheSameBitsAsTheCpu) {
  constexpr int kSide = 256;
  std::vector<std::uint16_t> shorts(std::size_t{kSide} * kSide);
  std::iota(shorts.begin(), shorts.end(), 0);
  using Limits = std::numeric_limits<float>;
  std::vector<float> floats{Limits::max(), Limits::infinity(), Limits::quiet_NaN(), -1, 0};
  std::mt19937 random(1);
  while (floats.size() < shorts.size())
    floats.push_back(std::exp2(std::uniform_real_distribution<float>(-8, 16)(random)));
  const auto map_on = [&](const char* device) {
    Volume volume({.voxel_size = 0.1, .max_depth = 4, .device = device});
    for (const double scale : {0.3, 1.0, 999.0, 1000.0, 4095.9998, 5000.0, 6553.5}) {
      for (const ImageView& depth :
           {ImageView(shorts.data(), kSide, kSide), ImageView(floats.data(), kSide, kSide)}) {
        volume.integrate({.depth = depth, .intrinsics = {200, 200, 128, 128}, .depth_scale = scale},
                         {});
      }
    }
    return volume.export_voxels();
  };
  const Voxels expected = map_on("cpu");
  EXPECT_EQ(expected.removable.size(), 14);
  EXPECT_TRUE(map_on("cuda") == expected);
}

// A call returns while its voxels still change, and a batch's second frame has another stream.
TEST_F(Cuda, ABatchWaitsForTheVoxelsOfTheCallBefore) {
  const auto map_on = [&](const char* device) {
    Volume volume({.voxel_size = 0.005, .device = device});
    for (int round = 0; round < 3; ++round) {
      volume.integrate(pan.frames);
      volume.integrate(std::span(pan.frames).last(2));
    }
    return volume.export_voxels();
  };
  EXPECT_TRUE(map_on("cuda") == map_on("cpu"));
}

TEST_F(Cuda, WaitsForTheStreamThatProducesAFrame) {
  const simulate::Images& images = pan.images[0];
  kit::PinnedArray<std::uint16_t> pinned(images.raw_depth.size());
  std::copy(images.raw_depth.begin(), images.raw_depth.end(), pinned.begin());
  kit::DeviceArray<std::uint16_t> depth;
  depth.upload(std::vector<std::uint16_t>(pinned.size()));
  Volume from_gpu = make();
  Volume from_pinned = make();
  Frame frame = images.frame();
  frame.depth.data = pinned.ptr();
  // Twice, since a volume's first frame allocates, which may wait for every stream by itself.
  from_gpu.integrate(frame, {});
  from_pinned.integrate(std::vector<PosedFrame>(2, {frame, {}}));

  cudaStream_t stream = nullptr;
  kit::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "stream");
  const auto dawdle = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
  kit::check(cudaLaunchHostFunc(stream, dawdle, nullptr), "delay");
  kit::check(
      cudaMemcpyAsync(depth.ptr(), pinned.ptr(), depth.sizeBytes(), cudaMemcpyDefault, stream),
      "copy");
  frame.depth.data = depth.ptr();
  frame.depth.memory = Memory::cuda;
  frame.cuda_stream = stream;
  EXPECT_GT(from_gpu.integrate(frame, {}).readings, 0);
  cudaStreamDestroy(stream);
  EXPECT_TRUE(from_gpu.export_voxels() == from_pinned.export_voxels());
}

TEST_F(Cuda, ASlamKeepsItsOwnCopyOfFramesThatLieOnTheGpu) {
  Volume from_gpu = make();
  Volume from_host = make();
  Slam on_gpu(from_gpu);
  Slam on_host(from_host);
  kit::DeviceArray<std::uint16_t> depth;
  kit::DeviceArray<std::uint8_t> color;
  for (const simulate::Images& images : pan.images) {
    depth.upload(images.raw_depth);
    color.upload(images.color);
    Frame frame = images.frame();
    on_host.track(frame);
    frame.depth = {depth.ptr(), 160, 120, 1, Memory::cuda};
    frame.color = {color.ptr(), 160, 120, 3, Memory::cuda};
    on_gpu.track(frame);
  }
  on_gpu.finish();
  on_host.finish();
  EXPECT_GT(from_gpu.block_count(), 0);
  EXPECT_TRUE(from_gpu.export_voxels() == from_host.export_voxels());
}

TEST_F(Cuda, ResultsCanStayOnTheGpuAndOutliveTheVolume) {
  std::optional<Volume> volume = make();
  volume->integrate(pan.frames);
  const Intrinsics& camera = pan.frames[0].frame.intrinsics;
  const Pose& pose = pan.frames[0].camera_to_world;
  EXPECT_TRUE(equal(downloaded(volume->raycast(camera, 160, 120, pose, Memory::cuda).depth),
                    volume->raycast(camera, 160, 120, pose).depth));

  const Mesh expected = volume->extract_mesh({.min_component = 50});
  const Mesh mesh = volume->extract_mesh({.min_component = 50, .memory = Memory::cuda});
  const FieldSamples at_vertices =
      volume->query({mesh.vertices.data(), mesh.vertices.size()}, Memory::cuda);
  const Array<float> distances = downloaded(at_vertices.distances);
  EXPECT_GT(std::count_if(distances.host().begin(), distances.host().end(),
                          [](float d) { return std::abs(d) < 1e-3; }),
            0.9 * static_cast<double>(distances.size()));
  volume.reset();
  EXPECT_THROW((void)mesh.vertices.host(), std::invalid_argument);
  EXPECT_TRUE(same_bytes({downloaded(mesh.vertices), downloaded(mesh.normals),
                          downloaded(mesh.colors), downloaded(mesh.triangles)},
                         expected));
}

// It takes the whole GPU, so it runs only when asked for by --gtest_also_run_disabled_tests.
TEST_F(Cuda, DISABLED_AFullGpuLeavesAMapThatCanBeMeshedAndExported) {
  Volume gpu = make();
  Volume cpu = make("cpu");
  std::size_t available = 0;
  std::size_t total = 0;
  kit::check(cudaMemGetInfo(&available, &total), "memory");
  const kit::DeviceMemory hog(available - (std::size_t{200} << 20));
  const auto fill = [&] {
    for (int copy = 0; copy < 1000; ++copy) {
      gpu.integrate(pan.frames[0].frame, moved(10.0 * copy, 0, 0));
      cpu.integrate(pan.frames[0].frame, moved(10.0 * copy, 0, 0));
    }
  };
  ASSERT_THROW(fill(), OutOfMemory);
  EXPECT_TRUE(geometry_of(gpu) == geometry_of(cpu));
  EXPECT_TRUE(equal(gpu.extract_mesh().vertices, cpu.extract_mesh().vertices));
}

TEST_F(Cuda, DISABLED_AFullGpuIsPassedOver) {
  const Volume started = make();
  std::size_t available = 0;
  std::size_t total = 0;
  kit::check(cudaMemGetInfo(&available, &total), "memory");
  const kit::DeviceMemory hog(available - (std::size_t{100} << 20));
  const Volume volume = make("auto");
  EXPECT_NE(volume.options().device, started.options().device);
  EXPECT_NE(volume.device_note().find("is full"), std::string::npos);
}

}  // namespace
}  // namespace voxweld::test
