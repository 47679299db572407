#include "io/scan/archives/archive.hpp"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>

namespace voxweld::scan_io {
namespace {

struct Mounts {
  // A forked child must not find the lock taken.
  Mounts() {
    pthread_atfork([] { get().mutex.lock(); }, unlock, unlock);
  }
  static void unlock() { get().mutex.unlock(); }
  /// Never destroyed, since a scan's threads may outlive main().
  static Mounts& get() {
    static auto* const mounts = new Mounts;
    return *mounts;
  }

  std::mutex mutex;
  /// Longer paths come first.
  std::map<std::string, std::shared_ptr<Archive>, std::greater<>> archives;
};

/// Empty for what is none.
std::string kind_of(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) {
    if (has_any_suffix(path, {".bag", ".mcap", ".db3"})) return "bag";
    if (has_suffix(path, ".r3d")) return "record3d";
    return has_suffix(path, ".zip") ? "zip" : has_suffix(path, ".sens") ? "sens" : "";
  }
  const auto holds = [&](const char* name) {
    return std::filesystem::exists(path + name, ignored);
  };
  if (holds("/metadata") && holds("/rgbd")) return "record3d";
  const bool is_bag =
      holds("/metadata.yaml") && !Folder(path).files_ending({".db3", ".mcap", ".zstd"}).empty();
  return is_bag ? "bag" : "";
}

}  // namespace

Mount::Mount(std::string file, std::unique_ptr<Archive> archive)
    : path_(std::move(file)), archive_(std::move(archive)) {
  std::ranges::sort(archive_->names);
  while (path_.ends_with('/')) path_.pop_back();
  const std::lock_guard lock(Mounts::get().mutex);
  while (!Mounts::get().archives.emplace(path_ + '/', archive_).second) path_ += "/.";
}

Mount::~Mount() {
  const std::lock_guard lock(Mounts::get().mutex);
  Mounts::get().archives.erase(path_ + '/');
}

ArchiveEntry find_in_archives(const std::string& path) {
  const std::lock_guard lock(Mounts::get().mutex);
  for (const auto& [folder, archive] : Mounts::get().archives) {
    if (path.starts_with(folder)) return {archive, path.substr(folder.size())};
  }
  return {};
}

bool is_recording(const std::string& path) { return !kind_of(path).empty(); }

std::shared_ptr<const Mount> mount_recording(const std::string& path, const Paths& topics) {
  const std::string kind = kind_of(path);
  std::error_code error;
  if (kind.empty() && !std::filesystem::is_regular_file(path, error)) return nullptr;
  if (kind.empty()) {
    throw Error(fmt::format(
        "{} is a file, but no .bag, .mcap, .db3, .r3d, .sens or .zip; give the scan's folder",
        path));
  }
  return std::make_shared<Mount>(path, with_context(path, [&] {
                                   if (!std::filesystem::exists(path, error))
                                     throw Error("the file is missing");
                                   if (kind == "zip") return open_zip(path);
                                   if (kind == "sens") return open_sens(path);
                                   return open_with_decoder(kind, path, topics);
                                 }));
}

}  // namespace voxweld::scan_io
