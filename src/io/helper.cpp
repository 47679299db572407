#include "io/helper.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <system_error>

#include "voxweld/error.hpp"

namespace voxweld::io {
namespace {

std::vector<std::string>& helper_command() {
  static std::vector<std::string> command;
  return command;
}

[[noreturn]] void fail_to_start(int error) {
  throw Error("cannot start its helper: " + std::generic_category().message(error));
}

template <class Char, class Call>
void transfer(int socket, Char* data, std::size_t size, Call call) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = call(socket, data + done, size - done, MSG_NOSIGNAL);
    if (count == 0 || (count < 0 && errno != EINTR)) throw Error("its helper has stopped");
    done += std::max<ssize_t>(count, 0);
  }
}

}  // namespace

void set_helper_command(std::vector<std::string> command) { helper_command() = std::move(command); }

Helper::Helper(const std::string& extra, const std::vector<std::string>& arguments) {
  std::vector<std::string> command = helper_command();
  if (command.empty()) {
    throw Error(fmt::format(
        "only the Python package's voxweld does this; in its source, run: pip install \".[{}]\"",
        extra));
  }
  command.push_back(extra);
  command.insert(command.end(), arguments.begin(), arguments.end());
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start(errno);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  // In a group of its own it gets no Ctrl-C, after which a run still reads frames.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawn(&id_, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  fail_to_start(error);
}

Helper::~Helper() {
  kill(id_, SIGKILL);
  close(socket_);
  waitpid(id_, nullptr, 0);
}

void Helper::ask(const std::string& name, std::size_t max_bytes, std::string& answer,
                 std::string_view payload) const {
  const std::string line = fmt::format("{} {} {}\n", max_bytes, payload.size(), name);
  transfer(socket_, line.data(), line.size(), send);
  transfer(socket_, payload.data(), payload.size(), send);
  std::int64_t size = 0;
  transfer(socket_, reinterpret_cast<char*>(&size), sizeof(size), recv);
  answer.resize(std::abs(size));
  transfer(socket_, answer.data(), answer.size(), recv);
  if (size < 0) throw Error(answer);
}

void Helper::set_patience(int seconds) const {
  const timeval limit{seconds, 0};
  for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket_, SOL_SOCKET, direction, &limit, sizeof(limit));
}

void Helper::hang_up() const { shutdown(socket_, SHUT_RDWR); }

}  // namespace voxweld::io
