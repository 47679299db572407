// The other end is python/voxweld/_recordings/__init__.py, which describes the exchange.
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

#include "io/scan/archives/archive.hpp"
#include "io/scan/archives/per_process.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

Paths& decoder_command() {
  static Paths command;
  return command;
}

class Process {
 public:
  explicit Process(Paths command) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start(errno);
    std::vector<char*> arguments;
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    // In a group of its own it gets no Ctrl-C, after which a run still reads frames.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error =
        posix_spawn(&id_, arguments[0], &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (error == 0) return;
    close(socket_);
    fail_to_start(error);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    kill(id_, SIGKILL);
    close(socket_);
    waitpid(id_, nullptr, 0);
  }

  void ask(const std::string& name, std::size_t max_bytes, std::string& bytes) const {
    const std::string line = fmt::format("{} {}\n", max_bytes, name);
    transfer(line.data(), line.size(), send);
    std::int64_t size = 0;
    transfer(reinterpret_cast<char*>(&size), sizeof(size), recv);
    bytes.resize(std::abs(size));
    transfer(bytes.data(), bytes.size(), recv);
    if (size < 0) throw Error(bytes);
  }

 private:
  [[noreturn]] static void fail_to_start(int error) {
    throw Error("cannot start its decoder: " + std::generic_category().message(error));
  }

  template <class Char, class Call>
  void transfer(Char* data, std::size_t size, Call call) const {
    for (std::size_t done = 0; done < size;) {
      const ssize_t count = call(socket_, data + done, size - done, MSG_NOSIGNAL);
      if (count == 0 || (count < 0 && errno != EINTR)) throw Error("its decoder has stopped");
      done += std::max<ssize_t>(count, 0);
    }
  }

  pid_t id_ = 0;
  int socket_ = -1;
};

class Decoded : public Archive {
 public:
  explicit Decoded(const Paths& command)
      : process_([command] { return std::make_unique<Process>(command); }) {
    std::string index;
    Decoded::read("", kMaxTextFileBytes, index);
    std::string_view lines = index;
    kind = take_line(lines);
    while (!lines.empty()) {
      const std::string_view line = take_line(lines);
      line.starts_with('!') ? warnings.emplace_back(line.substr(1)) : names.emplace_back(line);
    }
    require_few_entries(names.size());
  }

  void read(const std::string& name, std::size_t max_bytes, std::string& bytes) override {
    process_.use([&](const Process& process) { process.ask(name, max_bytes, bytes); });
  }

 private:
  PerProcess<Process> process_;
};

}  // namespace

void set_decoder_command(Paths command) { decoder_command() = std::move(command); }

std::unique_ptr<Archive> open_with_decoder(const std::string& kind, const std::string& path,
                                           const Paths& topics) {
  Paths command = decoder_command();
  if (command.empty()) {
    throw Error(fmt::format(
        "only the Python package's voxweld reads this; in its source, run: pip install \".[{}]\"",
        kind));
  }
  command.insert(command.end(), {kind, std::filesystem::absolute(path).string()});
  command.insert(command.end(), topics.begin(), topics.end());
  return std::make_unique<Decoded>(command);
}

}  // namespace voxweld::scan_io
