#pragma once

namespace pcl::gpu {

struct PixelRGB {
  unsigned char r, g, b;
};

}  // namespace pcl::gpu
