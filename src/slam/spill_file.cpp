#include "slam/spill_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "core/joined.hpp"

namespace voxweld::slam {
namespace {

/// Calls pread or pwrite until all is done. False if that fails.
template <class Call, class Byte>
bool transfer(Call call, int descriptor, std::span<Byte> bytes, std::size_t offset) {
  while (!bytes.empty()) {
    errno = EIO;
    const ssize_t done = call(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    bytes = bytes.subspan(done);
    offset += done;
  }
  return true;
}

}  // namespace

SpillFile::SpillFile(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::string name = folder_ / "voxweld-frames-XXXXXX";
  descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail();
  ::unlink(name.c_str());
}

SpillFile::~SpillFile() { ::close(descriptor_); }

std::size_t SpillFile::append(std::span<const unsigned char> bytes) {
  const std::size_t offset = size_.fetch_add(bytes.size());
  if (!transfer(::pwrite, descriptor_, bytes, offset)) fail();
  return offset;
}

void SpillFile::read(std::size_t offset, std::span<unsigned char> bytes) const {
  if (!transfer(::pread, descriptor_, bytes, offset)) fail();
}

void SpillFile::fail() const {
  const std::string cause = std::generic_category().message(errno);
  throw Error(joined({fmt::format("cannot keep frames in {}: {}. See ", folder_.string(), cause),
                      Option{"spill_folder"}}));
}

}  // namespace voxweld::slam
