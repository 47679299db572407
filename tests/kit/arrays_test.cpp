// Built twice: against the CUDA runtime, and against the one in fake_cuda/.
#include <pcl/gpu/containers/device_array.h>
#include <pcl/gpu/containers/initialization.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <memory_resource>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include "gpu_fixture.hpp"

namespace {

using namespace pcl::gpu;
using namespace pcl::device;
using voxweld::kit::CudaError;
using voxweld::kit::PinnedArray;
using Ints = std::vector<int>;
using KitArrays = kit_test::NeedsGpu;

static_assert(std::is_same_v<DeviceArray<short>::type, short> &&
              DeviceArray<short>::elem_size == 2);
static_assert(std::is_same_v<DeviceArray2D<int>::type, int> && DeviceArray2D<int>::elem_size == 4);
static_assert(std::is_nothrow_move_constructible_v<DeviceArray<int>> &&
              std::is_nothrow_move_assignable_v<DeviceArray2D<int>>);

const Ints kSix{1, 2, 3, 4, 5, 6};  // NOLINT(bugprone-throwing-static-initialization)

Ints contents(const DeviceMemory& memory) {
  Ints values(memory.sizeBytes() / sizeof(int));
  memory.download(values.data());
  return values;
}

Ints contents(const DeviceMemory2D& memory) {
  Ints values(memory.rows() * (memory.colsBytes() / sizeof(int)));
  memory.download(values.data(), memory.colsBytes());
  return values;
}

void fill(DeviceMemory& memory) { memory.upload(kSix.data(), 24); }
void fill(DeviceMemory2D& memory) { memory.upload(kSix.data(), 12, 2, 12); }

const int* address(const DeviceMemory& memory) { return memory.ptr<int>(); }
const int* address(const DeviceMemory2D& memory) { return memory.ptr<int>(); }

template <class Array>
void expect_shared_ownership() {
  Array first;
  EXPECT_TRUE(first.empty());
  fill(first);
  const int* buffer = address(first);
  fill(first);

  Array constructed(first);
  Array assigned;
  assigned = constructed;
  first.release();
  constructed.release();
  EXPECT_TRUE(first.empty() && address(assigned) == buffer && contents(assigned) == kSix);

  assigned.copyTo(first);
  assigned.copyTo(assigned);
  EXPECT_TRUE(address(first) != buffer && contents(first) == kSix && contents(assigned) == kSix);

  assigned.swap(constructed);
  EXPECT_TRUE(assigned.empty() && address(constructed) == buffer);
  assigned.copyTo(first);
  EXPECT_TRUE(first.empty());

  Array moved(std::move(constructed));
  assigned = std::move(moved);
  // NOLINTNEXTLINE(bugprone-use-after-move): a moved-from array is promised to be empty.
  EXPECT_TRUE(contents(constructed).empty() && moved.empty() && address(assigned) == buffer);
}

TEST_F(KitArrays, FieldsAreCopiedByPclsRules) {
  DeviceArray<int> from, to;
  from.upload(kSix);
  to.upload(Ints(8, 9));
  // Field 2 to 0 and 0 to 3. Nothing after the end counts.
  int rules[4] = {0x11ff3002, -1, -1, -1};
  copyFieldsImpl(3, 4, rules, 2, from.ptr(), to.ptr());
  EXPECT_EQ(contents(to), (Ints{3, 9, 9, 1, 6, 9, 9, 4}));
  EXPECT_THROW(copyFieldsImpl(2, 4, rules, 2, from.ptr(), to.ptr()), std::invalid_argument);
}

TEST_F(KitArrays, CopiesShareTheBuffer) {
  expect_shared_ownership<DeviceMemory>();
  expect_shared_ownership<DeviceMemory2D>();
  expect_shared_ownership<DeviceArray<int>>();
  expect_shared_ownership<DeviceArray2D<int>>();
}

TEST_F(KitArrays, LinearMemory) {
  DeviceMemory memory(24);
  int* buffer = memory.ptr<int>();
  memory.create(24);
  fill(memory);
  const PtrSz<short> view = memory;
  EXPECT_TRUE(memory.ptr<int>() == buffer && view.data == memory.ptr<short>() && view.size == 12);

  Ints part(2);
  EXPECT_TRUE(memory.upload(kSix.data(), 16, 8) && memory.download(part.data(), 12, 8));
  EXPECT_EQ(part, (Ints{4, 1}));
  EXPECT_FALSE(memory.upload(kSix.data(), 17, 8) || memory.download(part.data(), SIZE_MAX, 2));
  EXPECT_EQ(contents(DeviceMemory(buffer + 1, 8)), (Ints{2, 3}));
  EXPECT_EQ(contents(memory), (Ints{1, 2, 3, 4, 1, 2}));
  memory.create(0);
  EXPECT_TRUE(memory.empty() && memory.sizeBytes() == 0);
}

TEST_F(KitArrays, LinearArray) {
  DeviceArray<int> array(2);
  array.create(3);
  EXPECT_TRUE(array.size() == 3 && array.sizeBytes() == 12);
  array.upload(std::pmr::vector<int>{7, 8});
  std::pmr::vector<int> other_allocator(9);
  array.download(other_allocator);
  EXPECT_TRUE(other_allocator == (std::pmr::vector<int>{7, 8}));

  array.upload(kSix.data(), 6);
  Ints values(6);
  EXPECT_TRUE(array.upload(kSix.data(), 5, 1) && array.download(values.data(), 4, 2));
  EXPECT_EQ(values, (Ints{5, 1, 0, 0, 0, 0}));
  EXPECT_FALSE(array.upload(kSix.data(), 5, 2));
  EXPECT_FALSE(array.download(values.data(), SIZE_MAX / 4 + 1, 1));

  int* pointer = array;
  const int* const_pointer = std::as_const(array);
  EXPECT_TRUE(pointer == array.ptr() && const_pointer == std::as_const(array).ptr());
  DeviceArray<int>(pointer + 1, 2).upload(Ints{8, 9});
  array.download(values.data());
  EXPECT_EQ(values, (Ints{1, 8, 9, 4, 5, 1}));
}

TEST_F(KitArrays, PitchedMemory) {
  DeviceMemory2D memory(2, 12);
  char* buffer = memory.ptr<char>();
  memory.create(2, 12);
  fill(memory);
  EXPECT_TRUE(memory.rows() == 2 && memory.colsBytes() == 12 && memory.step() >= 12);
  EXPECT_TRUE(std::as_const(memory).ptr<char>(1) == buffer + memory.step());

  const PtrStep<const int> rows = memory;
  const PtrStepSz<short> image = memory;
  EXPECT_TRUE(rows.ptr(1) == memory.ptr<int>(1) && image.ptr(1) == memory.ptr<short>(1));
  EXPECT_TRUE(image.rows == 2 && image.cols == 6);
  EXPECT_EQ(contents(DeviceMemory2D(2, 8, buffer + 4, memory.step())), (Ints{2, 3, 5, 6}));
  EXPECT_EQ(contents(memory), kSix);
}

TEST_F(KitArrays, PitchedArray) {
  DeviceArray2D<int> array(1, 1);
  array.create(4, 5);
  EXPECT_TRUE(array.rows() == 4 && array.cols() == 5 && array.elem_step() == array.step() / 4);

  array.upload(kSix.data(), 12, 2, 2);
  Ints padded(6);
  array.download(padded.data(), 12);
  EXPECT_EQ(padded, (Ints{1, 2, 0, 4, 5, 0}));

  array.upload(std::pmr::vector<int>(kSix.begin(), kSix.end()), 2);
  int* pointer = array;
  const int* const_pointer = std::as_const(array);
  EXPECT_TRUE(pointer == array.ptr() &&
              const_pointer + array.elem_step() == std::as_const(array).ptr(1));
  std::pmr::vector<int> column;
  int cols = 0;
  DeviceArray2D<int>(3, 1, pointer + 1, array.step()).download(column, cols);
  EXPECT_TRUE(cols == 1 && column == (std::pmr::vector<int>{2, 4, 6}));

  array.upload(Ints(), 0);
  array.download(column, cols);
  EXPECT_TRUE(array.empty() && column.empty() && cols == 0);
}

TEST_F(KitArrays, ResizeKeepsWhatFitsAndLeavesCopiesAlone) {
  DeviceArray<int> line;
  line.resize(1);
  line.upload(kSix);
  const DeviceArray<int> copy = line;
  line.resize(100);
  line.resize(2);
  EXPECT_TRUE(contents(line) == (Ints{1, 2}) && contents(copy) == kSix);

  DeviceArray2D<int> image;
  image.upload(kSix, 3);
  image.resize(5, 1000);
  image.resize(2, 2);
  EXPECT_EQ(contents(image), (Ints{1, 2, 4, 5}));
}

TEST_F(KitArrays, PinnedArray) {
  PinnedArray<int> pinned;
  pinned.create(6);
  std::copy(kSix.begin(), kSix.end(), pinned.begin());
  const PinnedArray<int> copy = pinned;
  pinned.create(6);
  pinned[0] = 9;
  EXPECT_TRUE(copy.ptr() == pinned.ptr() && copy[0] == 9 && copy.size() == 6);
  pinned.resize(2);
  EXPECT_EQ(Ints(pinned.begin(), pinned.end()), (Ints{9, 2}));
  EXPECT_EQ(copy.end() - copy.begin(), 6);
  pinned.release();
  EXPECT_TRUE(pinned.empty());
}

TEST_F(KitArrays, TransfersOnAStream) {
  PinnedArray<int> source(6);
  PinnedArray<int> middle(6);
  PinnedArray<int> result(6);
  std::copy(kSix.begin(), kSix.end(), source.begin());
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);

  DeviceArray<int> lines[2];
  lines[0].uploadAsync(source.ptr(), 6, stream);
  lines[0].copyToAsync(lines[1], stream);
  lines[1].downloadAsync(middle.ptr(), stream);
  DeviceArray2D<int> images[2];
  images[0].uploadAsync(middle.ptr(), 12, 2, 3, stream);
  images[0].copyToAsync(images[1], stream);
  images[1].downloadAsync(result.ptr(), 12, stream);

  EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  EXPECT_EQ(Ints(result.begin(), result.end()), kSix);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

TEST_F(KitArrays, FailuresThrowAndLoseNothing) {
  DeviceArray<int> line;
  line.upload(kSix);
  try {
    line.create(std::size_t{1} << 48);
    ADD_FAILURE() << "allocated a pebibyte";
  } catch (const CudaError& failure) {
    EXPECT_EQ(failure.code(), cudaErrorMemoryAllocation);
    EXPECT_EQ(std::string(failure.what()).find("allocating 1125899906842624 bytes"), 0U);
  }
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  EXPECT_THROW(line.resize(SIZE_MAX / 2), std::length_error);
  EXPECT_EQ(contents(line), kSix);

  DeviceArray2D<int> image;
  image.upload(kSix, 3);
  EXPECT_THROW(image.create(-1, 3), std::invalid_argument);
  EXPECT_THROW(image.create(3, -1), std::invalid_argument);
  EXPECT_THROW(image.create(1, INT_MAX), std::length_error);
  EXPECT_THROW(image.upload(kSix, 4), std::invalid_argument);
  EXPECT_THROW(image.upload(kSix, 0), std::invalid_argument);
  EXPECT_THROW(image.upload(kSix.data(), 4, 3, 2), CudaError);
  EXPECT_TRUE(image.cols() == 3 && contents(image) == kSix);
}

TEST_F(KitArrays, Devices) {
  setDevice(0);
  EXPECT_THROW(setDevice(getCudaEnabledDeviceCount()), CudaError);
  EXPECT_THROW(getDeviceName(getCudaEnabledDeviceCount()), CudaError);
  EXPECT_FALSE(checkIfPreFermiGPU() || checkIfPreFermiGPU(0));

  testing::internal::CaptureStdout();
  printShortCudaDeviceInfo(0);
  const std::string brief = testing::internal::GetCapturedStdout();
  testing::internal::CaptureStdout();
  printCudaDeviceInfo();
  const std::string full = testing::internal::GetCapturedStdout();
  EXPECT_EQ(brief.find("GPU 0: " + getDeviceName(0) + ", "), 0U);
  EXPECT_EQ(full.find(brief + "  L2 cache"), 0U);
}

TEST(KitWithoutGpu, EmptyArraysMakeNoCudaCall) {
  DeviceArray<int> line(0);
  DeviceArray2D<int> image(0, 0);
  line.upload(Ints());
  EXPECT_TRUE(contents(line).empty() && contents(image).empty() && PinnedArray<int>(0).empty());
}

TEST(KitWithoutGpu, ErrorThrowsWithItsPlace) {
  EXPECT_THROW(error("bad", "a.cu", 3), std::runtime_error);
  try {
    error("bad", "a.cu", 3, "fuse");
  } catch (const std::runtime_error& failure) {
    EXPECT_STREQ(failure.what(), "a.cu:3: fuse: bad");
  }
}

}  // namespace
