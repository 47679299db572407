#include <bit>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "device/cuda/context.hpp"
#include "device/cuda/kernels.cuh"
#include "engine/engine.hpp"

namespace voxweld {
namespace {

struct KeyOrder {
  __device__ bool operator()(BlockKey a, BlockKey b) const { return a < b; }
};

/// Whether await_turn() waits in the code that this GPU runs, which may be built for an older one.
bool kernels_await_turn() {
  cudaFuncAttributes kernel{};
  check_cuda(cudaFuncGetAttributes(&kernel, update_kernel<false>), "loading a GPU kernel");
  return kernel.ptxVersion >= 90;
}

/// See CpuExecutor for what the members do.
class CudaExecutor : public CudaContext {
 public:
  explicit CudaExecutor(int ordinal)
      : CudaContext(ordinal),
        block_sums_(allocate<Sums>(2 * static_cast<std::size_t>(multiprocessors()))),
        total_(mailbox<Word64>()),
        starts_early_(kernels_await_turn()) {}

  /// GPU memory is scarce, so the pool keeps a fixed amount.
  void allow_spare(std::size_t /*bytes*/) {}

  template <class Job>
  OverPixels<InOneLane<Job>> in_lanes(int width, int height, const Job& job) const {
    return {width, height, {job}};
  }

  template <class Loop>
  void for_each(const Loop& loop) {
    if (loop.count > 0) launch(for_each_kernel<Loop>, blocks_for(loop), kLoopThreads, loop);
  }

  template <class Loop>
  void sum(const Loop& loop, Word64* total) {
    if (loop.count > 0) launch(sum_kernel<Loop>, blocks_for(loop), kLoopThreads, loop, total);
  }

  template <class Loop>
  void request_blocks(const Loop& loop, const BlockRequest& request) {
    launch(request_kernel<Loop>, blocks_for(loop), kLoopThreads, loop, request);
  }

  void sort(const BlockKey* keys, const Array<BlockKey>& sorted) {
    if (sorted.empty()) return;
    run_cub("sorting blocks", [&](void* memory, std::size_t& bytes) {
      return cub::DeviceMergeSort::SortKeysCopy(memory, bytes, keys, sorted.data(),
                                                static_cast<int>(sorted.size()), KeyOrder{},
                                                stream());
    });
  }

  Word64 exclusive_sum(const Array<Word64>& values) {
    run_cub("counting the mesh", [&](void* memory, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(memory, bytes, values.data(),
                                           static_cast<int>(values.size()), stream());
    });
    download(total_.data(), values.data() + values.size() - 1, 1);
    return *total_.data();
  }

  template <class Job>
  void cast_rays(const Job& job) {
    const Image<TileRange>& tiles = job.view.tiles;
    const int rays_in_row = tiles.cols * kTileSide * kTileSide;
    const int per_warp = rays_per_warp(rays_in_row * tiles.rows);
    for_each(OverPixels(ceil_div(rays_in_row, per_warp) * kWarp, tiles.rows,
                        CastRay<Job>{job, per_warp}));
  }

  void update_voxels(const UpdateJob& job) {
    // The host does not know how much work there is. Spare thread blocks end at once.
    constexpr int kBlocksPerMultiprocessor = 8;
    launch(job.map.has_color ? update_kernel<true> : update_kernel<false>,
           kBlocksPerMultiprocessor * multiprocessors(), kUpdateThreads, job);
  }

  void align(const AlignJob& job) {
    const Image<Surfel>& finest = job.frame.levels[0].surfels;
    const int blocks =
        lesser(ceil_div(finest.cols * finest.rows, kAlignThreads), multiprocessors());
    Sums* block_sums = block_sums_.data();
    void* arguments[] = {const_cast<AlignJob*>(&job), &block_sums};
    check_cuda(
        cudaLaunchCooperativeKernel(align_kernel, blocks, kAlignThreads, arguments, 0, stream()),
        "starting a GPU kernel");
  }

 private:
  template <class Loop>
  static unsigned blocks_for(const Loop& loop) {
    return (loop.count + kLoopThreads - 1) / kLoopThreads;
  }

  /// A warp's rays part ways and then take turns. So where the GPU has room, warps get fewer.
  int rays_per_warp(int rays) const {
    constexpr int kFewest = 4;
    constexpr int kWarpsPerMultiprocessor = 24;
    const int warps = kWarpsPerMultiprocessor * multiprocessors();
    const auto share = static_cast<unsigned>(clamped(ceil_div(rays, warps), kFewest, kWarp));
    return static_cast<int>(std::bit_ceil(share));
  }

  template <class... Args>
  void launch(void (*kernel)(Args...), unsigned blocks, unsigned threads, const Args&... args) {
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{blocks, threads, 0, stream(), &early, starts_early_ ? 1U : 0U};
    check_cuda(cudaLaunchKernelEx(&config, kernel, args...), "starting a GPU kernel");
  }

  /// CUB's calls first say how much memory they need.
  template <class Call>
  void run_cub(const char* what, Call call) {
    std::size_t bytes = 0;
    check_cuda(call(nullptr, bytes), what);
    const auto memory = temporary<unsigned char>(bytes + 1);
    check_cuda(call(memory.data(), bytes), what);
  }

  Array<Sums> block_sums_;
  Array<Word64> total_;
  bool starts_early_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const VolumeOptions& options, int ordinal) {
  const DeviceScope scope(ordinal);
  return std::make_unique<Engine<CudaExecutor>>(options, ordinal);
}

}  // namespace voxweld
