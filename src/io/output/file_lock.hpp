#pragma once

#include <sys/stat.h>

#include <filesystem>

namespace voxweld::io {

/// Keeps other runs from updating a file that this one will replace. The system drops the lock
/// with the process, so none goes stale. It holds nothing where there is no file yet.
class FileLock {
 public:
  /// Throws Error if another run holds it.
  explicit FileLock(std::filesystem::path file);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// Whether the file was written since, by a program that takes no lock or on a file system that
  /// has none.
  [[nodiscard]] bool was_bypassed() const;

 private:
  void release();

  std::filesystem::path file_;
  int descriptor_ = -1;
  struct stat locked_ {};
};

}  // namespace voxweld::io
