#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>
#include <voxweld/kit/cuda_error.hpp>

/// The median time of each launch in milliseconds. The launches take turns, so that a change of
/// clock speed reaches them all.
inline std::vector<double> median_times_ms(const std::vector<std::function<void()>>& launches,
                                           int rounds) {
  using voxweld::kit::check;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start), "creating an event");
  check(cudaEventCreate(&stop), "creating an event");

  std::vector<std::vector<float>> times(launches.size(), std::vector<float>(rounds));
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < launches.size(); ++i) {
      launches[i]();  // Warms up, and keeps the GPU busy while the timed launch is queued.
      check(cudaEventRecord(start), "recording an event");
      launches[i]();
      check(cudaGetLastError(), "launching a kernel");
      check(cudaEventRecord(stop), "recording an event");
      check(cudaEventSynchronize(stop), "running a kernel");
      check(cudaEventElapsedTime(&times[i][round], start, stop), "reading a time");
    }
  }
  check(cudaEventDestroy(start), "destroying an event");
  check(cudaEventDestroy(stop), "destroying an event");

  std::vector<double> medians;
  for (auto& samples : times) {
    std::sort(samples.begin(), samples.end());
    medians.push_back(samples[rounds / 2]);
  }
  return medians;
}
