#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// What needs a library of Python's runs in a process of its own. The other end is
// python/voxweld/_extras/__init__.py, which describes the exchange.
namespace voxweld::io {

/// The Python package sets the command that starts a helper.
void set_helper_command(std::vector<std::string> command);

/// One thread at a time uses it. Every failure is an Error.
class Helper {
 public:
  /// `extra` names both the package's extra and its module.
  Helper(const std::string& extra, const std::vector<std::string>& arguments);
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper();

  void ask(const std::string& name, std::size_t max_bytes, std::string& answer,
           std::string_view payload = {}) const;
  /// From now on, a helper that is silent for so long counts as stopped.
  void set_patience(int seconds) const;
  /// Makes any ask() fail, also one that another thread is in.
  void hang_up() const;

 private:
  pid_t id_ = 0;
  int socket_ = -1;
};

}  // namespace voxweld::io
