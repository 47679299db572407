// The same stencil through PtrStepSz and through raw pointers.
#include <cstdio>
#include <random>
#include <stdexcept>
#include <voxweld/kit/arrays.hpp>
#include <voxweld/kit/devices.hpp>

#include "gpu_timing.cuh"

namespace {

using namespace voxweld::kit;

__global__ void laplacian_views(PtrStepSz<const float> in, PtrStepSz<float> out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= in.cols - 1 || y >= in.rows - 1) return;
  out(y, x) = in(y - 1, x) + in(y, x - 1) + in(y, x + 1) + in(y + 1, x) - 4 * in(y, x);
}

__global__ void laplacian_raw(const char* in, std::size_t in_step, int cols, int rows, char* out,
                              std::size_t out_step) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= cols - 1 || y >= rows - 1) return;
  const auto* above = reinterpret_cast<const float*>(in + (y - 1) * in_step);
  const auto* row = reinterpret_cast<const float*>(in + y * in_step);
  const auto* below = reinterpret_cast<const float*>(in + (y + 1) * in_step);
  reinterpret_cast<float*>(out + y * out_step)[x] =
      above[x] + row[x - 1] + row[x + 1] + below[x] - 4 * row[x];
}

void measure(int rows, int cols) {
  std::vector<float> pixels(static_cast<std::size_t>(rows) * cols);
  std::minstd_rand random;
  for (float& pixel : pixels) pixel = static_cast<float>(random() % 1000);
  DeviceArray2D<float> in;
  DeviceArray2D<float> out;
  in.upload(pixels, cols);

  const dim3 block(32, 8);
  const dim3 grid(cols / block.x, rows / block.y);
  const std::vector<std::function<void()>> launches{
      [&] { laplacian_views<<<grid, block>>>(in, out); },
      [&] {
        laplacian_raw<<<grid, block>>>(reinterpret_cast<const char*>(in.ptr()), in.step(), cols,
                                       rows, reinterpret_cast<char*>(out.ptr()), out.step());
      }};

  std::vector<float> results[2];
  for (int i = 0; i < 2; ++i) {
    in.copyTo(out);
    launches[i]();
    out.download(results[i], cols);
  }
  if (results[0] != results[1]) throw std::runtime_error("the two kernels disagree");

  const auto times_ms = median_times_ms(launches, 301);
  std::printf("%d x %d: PtrStepSz %.4f ms, raw pointers %.4f ms, ratio %.4f\n", cols, rows,
              times_ms[0], times_ms[1], times_ms[0] / times_ms[1]);
}

}  // namespace

int main() try {
  printShortCudaDeviceInfo(0);
  measure(2048, 2048);  // Fits an H100's L2 cache, so that address arithmetic weighs more.
  measure(8192, 8192);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
