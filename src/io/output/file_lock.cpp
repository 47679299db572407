#include "io/output/file_lock.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <tuple>
#include <utility>

#include "io/output/whole_file.hpp"

namespace voxweld::io {
namespace {

auto identity(const struct stat& file) {
  return std::tuple(file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec,
                    file.st_mtim.tv_nsec);
}

}  // namespace

FileLock::FileLock(std::filesystem::path file) : file_(std::move(file)) {
  // A run that was just ending may have replaced the file between the opening and the locking.
  do {
    release();
    if (!would_replace_content(file_)) return;
    // NFS locks only what is open for writing.
    descriptor_ = ::open(file_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) throw WriteError(file_, errno);
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
      release();
      throw Error(fmt::format(
          "another run is writing {}; wait for it, or save under another name and merge later",
          file_.string()));
    }
    ::fstat(descriptor_, &locked_);
  } while (was_bypassed());
}

FileLock::~FileLock() { release(); }

bool FileLock::was_bypassed() const {
  struct stat now {};
  return descriptor_ >= 0 && ::stat(file_.c_str(), &now) == 0 && identity(now) != identity(locked_);
}

void FileLock::release() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

}  // namespace voxweld::io
