// All that ties the adapter to a GPU, besides the kit's arrays.
#pragma once

#include <string>
#include <voxweld/array.hpp>
#include <voxweld/kit/cuda_error.hpp>

#include "jobs.hpp"

namespace voxweld::pcl_kinfu {

/// The device on which new arrays lie, as VolumeOptions names it.
std::string current_device();

/// Where the engine finds the arrays, and leaves its results.
Memory array_memory();

/// On the default stream, which the engine's calls wait for.
void queue(const Job& job);

inline void run_job(const Job& job) {
  queue(job);
  kit::check(cudaStreamSynchronize(nullptr), "running a KinFu kernel");
}

}  // namespace voxweld::pcl_kinfu
