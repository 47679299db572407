#pragma once

#include <atomic>
#include <filesystem>
#include <span>

namespace voxweld::slam {

/// A file without a name, which is gone with this or with the process. Any threads may share it.
class SpillFile {
 public:
  /// Throws Error, as the others do, with the folder and the cause.
  explicit SpillFile(std::filesystem::path folder);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  /// Returns where the bytes begin.
  std::size_t append(std::span<const unsigned char> bytes);
  void read(std::size_t offset, std::span<unsigned char> bytes) const;

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path folder_;
  int descriptor_ = -1;
  std::atomic<std::size_t> size_ = 0;
};

}  // namespace voxweld::slam
