#include "io/output/whole_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <random>
#include <streambuf>
#include <system_error>
#include <utility>

namespace voxweld::io {
namespace {

namespace fs = std::filesystem;

std::string describe(int error) {
  return error == ENOENT ? "its folder does not exist" : std::generic_category().message(error);
}

// An entry of /proc/PID/fd, to which /dev/stdout and /dev/fd/N lead.
bool is_descriptor(const fs::path& link) {
  std::error_code ignored;
  const fs::path folder = fs::canonical(link.parent_path(), ignored);
  return folder.filename() == "fd" && folder.string().starts_with("/proc/");
}

// Stops at a descriptor. The links must not form a loop.
fs::path follow_links(fs::path file) {
  while (fs::is_symlink(file) && !is_descriptor(file)) {
    file = file.parent_path() / fs::read_symlink(file);
  }
  return file;
}

// This process's descriptor that the name stands for, or that appends its output to that file.
std::optional<int> own_descriptor(const fs::path& file) {
  std::error_code ignored;
  const fs::path end = follow_links(file);
  if (fs::equivalent(end.parent_path(), "/proc/self/fd", ignored)) {
    return std::stoi(end.filename().string());
  }
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (fs::equivalent(file, fmt::format("/proc/self/fd/{}", stream), ignored) &&
        (::fcntl(stream, F_GETFL) & O_APPEND) != 0) {
      return stream;
    }
  }
  return std::nullopt;
}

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
    is_direct_ = is_written_directly(name_);
  }
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  ~PendingFile() override {
    if (descriptor_ >= 0) ::close(descriptor_);
    if (!temporary_.empty()) ::unlink(temporary_.c_str());
  }

  void open() {
    if (is_direct_) {
      // Opened anew, a redirected stream would get an offset of its own, and overwrite the rest.
      const std::optional<int> own = fs::is_fifo(earlier_) || fs::is_character_file(earlier_)
                                         ? std::nullopt
                                         : own_descriptor(name_);
      descriptor_ = check(own ? ::fcntl(*own, F_DUPFD_CLOEXEC, 0)
                              : ::open(name_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
      return;
    }
    target_ = follow_links(name_);
    std::random_device random;
    const fs::path temporary =
        target_.parent_path() / fmt::format(".voxweld-{:08x}{:08x}.partial", random(), random());
    descriptor_ = check(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    temporary_ = temporary;
    // Unchecked, since some file systems have no permissions to keep.
    if (fs::exists(earlier_)) ::fchmod(descriptor_, static_cast<mode_t>(earlier_.permissions()));
  }

  void commit(Durability durability) {
    if (durability == Durability::power_cut && !is_direct_) check(::fsync(descriptor_));
    check(::close(std::exchange(descriptor_, -1)));
    if (!is_direct_) check(::rename(temporary_.c_str(), target_.c_str()));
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
  [[noreturn]] void fail(int error) const { throw WriteError(name_, error); }

  int check(int result) const {
    if (result < 0) fail(errno);
    return result;
  }

  fs::path name_;
  fs::file_status earlier_;
  bool is_direct_ = false;
  fs::path target_;
  fs::path temporary_;
  int descriptor_ = -1;
};

}  // namespace

WriteError::WriteError(const fs::path& file, int error_number)
    : Error(fmt::format("cannot write {}: {}", file.string(), describe(error_number))),
      error_number_(error_number) {}

std::string WriteError::cause() const { return describe(error_number_); }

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
  if (!is_written_directly(file)) pending.open();
}

bool would_replace_content(const fs::path& file) {
  std::error_code error;
  return fs::file_size(file, error) > 0 && !error && !is_written_directly(file);
}

bool is_written_directly(const fs::path& file) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  return fs::is_other(status) ||
         (fs::exists(status) && (is_descriptor(follow_links(file)) || own_descriptor(file)));
}

fs::path name_beside(const fs::path& file) {
  const fs::path target = follow_links(file);
  for (int number = 1;; ++number) {
    fs::path name = target.parent_path() / fmt::format("{}.partial{}{}", target.stem().string(),
                                                       number > 1 ? fmt::format("-{}", number) : "",
                                                       file.extension().string());
    std::error_code ignored;
    if (!fs::exists(fs::symlink_status(name, ignored))) return name;
  }
}

void move_over(const fs::path& beside, const fs::path& file) {
  // Some file systems have no permissions to keep.
  std::error_code ignored;
  if (const fs::file_status earlier = fs::status(file, ignored); fs::exists(earlier)) {
    fs::permissions(beside, earlier.permissions(), ignored);
  }
  if (::rename(beside.c_str(), follow_links(file).c_str()) < 0) throw WriteError(file, errno);
}

}  // namespace voxweld::io
