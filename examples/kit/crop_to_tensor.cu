// Turns the centre of an RGB image into the planar float tensor that a neural network takes.
//   nvcc -I include examples/kit/crop_to_tensor.cu && ./a.out
#include <cstdio>
#include <vector>
#include <voxweld/kit/arrays.hpp>
#include <voxweld/kit/devices.hpp>
#include <voxweld/kit/divider.hpp>

using namespace voxweld::kit;

struct Rgb {
  unsigned char channels[3];
};

// One thread for each element of the tensor, so that writes are coalesced at any crop size.
__global__ void to_planar(PtrStepSz<const Rgb> crop, Divider<unsigned> width,
                          Divider<unsigned> height, PtrSz<float> tensor) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= tensor.size) return;
  const auto [x, y, channel] = split_index(index, width, height).values;
  tensor[index] = crop(y, x).channels[channel] / 255.0F;
}

int main() try {
  if (getCudaEnabledDeviceCount() == 0) {
    std::puts("This example needs a GPU.");
    return 1;
  }
  const int cols = 640;
  const int rows = 480;
  const int side = 224;

  std::vector<Rgb> gradient;  // Red is x and green is y, both modulo 256.
  for (int i = 0; i < rows * cols; ++i) {
    gradient.push_back(
        {{static_cast<unsigned char>(i % cols), static_cast<unsigned char>(i / cols), 255}});
  }
  DeviceArray2D<Rgb> image;
  image.upload(gradient, cols);

  const PtrStepSz<Rgb> whole = image;
  const auto crop = whole.subrect((rows - side) / 2, (cols - side) / 2, side, side);
  DeviceArray<float> tensor(3 * side * side);
  to_planar<<<(tensor.size() + 255) / 256, 256>>>(crop, Divider<unsigned>(crop.cols),
                                                  Divider<unsigned>(crop.rows), tensor);
  check(cudaGetLastError(), "launching to_planar");

  std::vector<float> values;
  tensor.download(values);
  const int plane = side * side;
  for (const int i : {0, plane - 1}) {
    std::printf("%s pixel: %.0f %.0f %.0f\n", i == 0 ? "first" : "last", 255 * values[i],
                255 * values[plane + i], 255 * values[2 * plane + i]);
  }
} catch (const CudaError& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
