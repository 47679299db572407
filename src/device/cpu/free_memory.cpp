#include "device/cpu/free_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace voxweld {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kKibibyte = 1024;

/// The number after `key` on one of a file's lines, or the file's first if there is no key.
std::optional<std::size_t> number_in(const fs::path& file, const std::string& key = "") {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    std::istringstream words(line);
    std::string first;
    if (!key.empty()) words >> first;
    if (std::size_t number = 0; first == key && words >> number) return number;
  }
  return std::nullopt;
}

std::size_t left_of(std::size_t limit, std::size_t used) { return limit - std::min(limit, used); }

struct CgroupFiles {
  const char* mount;
  const char* limit;
  const char* usage;
  /// Begins the keys of memory.stat that also count the groups below.
  const char* prefix;
};

constexpr CgroupFiles kVersion1{"sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                "memory.usage_in_bytes", "total_"};
constexpr CgroupFiles kVersion2{"sys/fs/cgroup", "memory.max", "memory.current", ""};

/// In a container the mount is the group itself, and the folders of its path are missing.
std::size_t within_cgroup(std::size_t room, const fs::path& root, const CgroupFiles& files,
                          const fs::path& group) {
  for (fs::path part = group.relative_path();; part = part.parent_path()) {
    const fs::path folder = root / files.mount / part;
    if (const auto limit = number_in(folder / files.limit)) {
      std::size_t used = number_in(folder / files.usage).value_or(0);
      // The kernel gives up cached files before it kills.
      for (const std::string cache : {"active_file", "inactive_file"}) {
        used = left_of(used, number_in(folder / "memory.stat", files.prefix + cache).value_or(0));
      }
      room = std::min(room, left_of(*limit, used));
    }
    if (part.empty()) return room;
  }
}

}  // namespace

std::size_t free_host_memory(const fs::path& root) {
  const auto available = number_in(root / "proc/meminfo", "MemAvailable:");
  std::size_t room =
      available ? *available * kKibibyte
                : static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));

  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (controllers.empty()) room = within_cgroup(room, root, kVersion2, group);
    if (controllers.find("memory") != std::string::npos)
      room = within_cgroup(room, root, kVersion1, group);
  }

  for (const auto& [resource, key] : {std::pair(RLIMIT_AS, "VmSize:"), {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const std::size_t used = number_in(root / "proc/self/status", key).value_or(0) * kKibibyte;
    room = std::min(room, left_of(limit.rlim_cur, used));
  }
  return room;
}

}  // namespace voxweld
