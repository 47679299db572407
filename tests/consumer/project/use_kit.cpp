#include <fast_intdiv.h>
#include <pcl/gpu/containers/kernel_containers.h>

#include <voxweld/kit/divider.hpp>
#include <voxweld/kit/limits.hpp>

int main() {
  int pixels[2][3] = {{1, 2, 3}, {4, 5, 42}};
  const pcl::gpu::PtrStepSz<int> image(2, 3, pixels[0], sizeof(pixels[0]));
  const bool works = image(1, 2) / int_fastdiv(7) == 6 &&
                     image(1, 2) / voxweld::kit::Divider<int>(5) == 8 &&
                     voxweld::kit::numeric_limits<short>::max() == 32767;
  return works ? 0 : 1;
}
