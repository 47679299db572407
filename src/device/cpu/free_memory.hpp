#pragma once

#include <cstddef>
#include <filesystem>

namespace voxweld {

/// The bytes that this process can still take: the least that the machine, each cgroup round the
/// process, and its resource limits leave. /proc and /sys are looked for under `root`.
std::size_t free_host_memory(const std::filesystem::path& root = "/");

}  // namespace voxweld
