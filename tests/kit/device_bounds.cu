// Reads outside a view in a kernel, which ends the CUDA context; so it is a program of its own.
#define VOXWELD_BOUNDS_CHECKS

#include <cstdio>
#include <voxweld/kit/arrays.hpp>
#include <voxweld/kit/devices.hpp>

using namespace voxweld::kit;

__global__ void write_pixel(PtrStepSz<int> image, int y, int x) { image(y, x) = 1; }

int main() {
  if (getCudaEnabledDeviceCount() == 0) {
    std::puts("skipped: no GPU");
    return 0;
  }
  DeviceArray2D<int> image(2, 3);
  write_pixel<<<1, 1>>>(image, 1, 2);
  check(cudaDeviceSynchronize(), "writing inside the image");
  write_pixel<<<1, 1>>>(image, 1, 7);
  std::puts(cudaDeviceSynchronize() == cudaSuccess ? "the kernel went on" : "the kernel stopped");
}
