#include "io/output/whole_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <streambuf>
#include <system_error>
#include <utility>

#include "voxweld/error.hpp"

namespace voxweld::io {
namespace {

namespace fs = std::filesystem;

// Removes its temporary file unless it is committed.
class PendingFile : public std::streambuf {
 public:
  explicit PendingFile(fs::path file) : name_(std::move(file)) {
    if (name_.empty()) throw Error("cannot write a file whose name is empty");
    std::error_code error;
    earlier_ = fs::status(name_, error);
    if (!fs::status_known(earlier_)) fail(error.value());
    if (fs::is_directory(earlier_) || !name_.has_filename()) fail(EISDIR);
    if (fs::exists(earlier_)) check(::access(name_.c_str(), W_OK));
  }
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  ~PendingFile() override {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  [[nodiscard]] bool is_device_or_pipe() const { return fs::is_other(earlier_); }

  void open() {
    if (is_device_or_pipe()) {
      descriptor_ = check(::open(name_.c_str(), O_WRONLY | O_CLOEXEC));
      return;
    }
    target_ = name_;
    while (fs::is_symlink(target_)) target_ = target_.parent_path() / fs::read_symlink(target_);
    std::random_device random;
    const fs::path temporary =
        target_.parent_path() / fmt::format(".voxweld-{:08x}{:08x}.partial", random(), random());
    descriptor_ = check(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    temporary_ = temporary;
    // Unchecked, since some file systems have no permissions to keep.
    if (fs::exists(earlier_)) ::fchmod(descriptor_, static_cast<mode_t>(earlier_.permissions()));
  }

  void commit(Durability durability) {
    if (durability == Durability::power_cut && !is_device_or_pipe()) check(::fsync(descriptor_));
    check(::close(std::exchange(descriptor_, -1)));
    if (!is_device_or_pipe()) check(::rename(temporary_.c_str(), target_.c_str()));
    temporary_.clear();
  }

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    for (std::streamsize done = 0; done < count;) {
      const ssize_t written = ::write(descriptor_, bytes + done, count - done);
      if (written < 0 && errno != EINTR) fail(errno);
      if (written > 0) done += written;
    }
    return count;
  }

  int_type overflow(int_type character) override {
    const char byte = traits_type::to_char_type(character);
    if (character != traits_type::eof()) xsputn(&byte, 1);
    return traits_type::not_eof(character);
  }

 private:
  [[noreturn]] void fail(int error) const {
    throw Error(fmt::format(
        "cannot write {}: {}", name_.string(),
        error == ENOENT ? "its folder does not exist" : std::generic_category().message(error)));
  }

  int check(int result) const {
    if (result < 0) fail(errno);
    return result;
  }

  fs::path name_;
  fs::file_status earlier_;
  fs::path target_;
  fs::path temporary_;
  int descriptor_ = -1;
};

}  // namespace

void write_whole_file(const fs::path& file, const std::function<void(std::ostream&)>& write,
                      Durability durability) {
  PendingFile pending(file);
  pending.open();
  std::ostream stream(&pending);
  // Lets the buffer's Error through.
  stream.exceptions(std::ios::badbit);
  write(stream);
  pending.commit(durability);
}

void write_whole_file(const fs::path& file, std::string_view content) {
  write_whole_file(file, [content](std::ostream& stream) { stream << content; });
}

void require_writable(const fs::path& file) {
  PendingFile pending(file);
  // Opening and closing a pipe would end its reader.
  if (!pending.is_device_or_pipe()) pending.open();
}

}  // namespace voxweld::io
