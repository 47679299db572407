#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace voxweld {

/// An option that a message concerns, as C++ writes it. Both views are of string literals.
struct Option {
  /// A member of an options struct, such as "depth_scale".
  std::string_view name;
  /// The setting that is meant, such as "false"; empty for any.
  std::string_view value = {};

  bool operator==(const Option&) const = default;
};

/// Text for a person, which knows where it names options. As a string it has their C++ names; a
/// program with flags or fields of its own shows spelled() instead.
class Message : public std::string {
 public:
  struct Mention {
    Option option;
    std::size_t offset = 0;
    std::size_t length = 0;
  };

  Message() = default;
  Message(const char* text) : std::string(text) {}
  Message(std::string text, std::vector<Mention> mentions = {})
      : std::string(std::move(text)), mentions_(std::move(mentions)) {}
  Message(const Option& option) : std::string(option.name) {
    if (!option.value.empty()) append(" = ").append(option.value);
    mentions_.push_back({option, 0, size()});
  }

  /// In the order of the text.
  [[nodiscard]] const std::vector<Mention>& mentions() const { return mentions_; }

  [[nodiscard]] std::string spelled(const std::function<std::string(const Option&)>& spell) const {
    std::string text;
    std::size_t done = 0;
    for (const Mention& mention : mentions_) {
      text.append(*this, done, mention.offset - done).append(spell(mention.option));
      done = mention.offset + mention.length;
    }
    return text.append(*this, done);
  }

 private:
  std::vector<Mention> mentions_;
};

/// A failure outside the caller's arguments: a bad file, a missing device.
/// Wrong arguments throw std::invalid_argument instead.
class Error : public std::runtime_error {
 public:
  explicit Error(const Message& message)
      : std::runtime_error(message), message_(std::make_shared<Message>(message)) {}

  /// what(), with the options that it concerns.
  [[nodiscard]] const Message& message() const { return *message_; }

 private:
  // Shared, since copying an exception must not throw.
  std::shared_ptr<const Message> message_;
};

/// The map reached VolumeOptions::max_memory, or the device ran out of memory.
/// The map is still valid: a frame is fused whole or not at all.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace voxweld
