#pragma once

/// Marks a function for host and device; empty where the compiler is not compiling CUDA.
#ifdef __CUDACC__
#define VOXWELD_HOST_DEVICE __host__ __device__
#else
#define VOXWELD_HOST_DEVICE
#endif
