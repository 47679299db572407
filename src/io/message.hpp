#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "io/options.hpp"
#include "voxweld/error.hpp"

// Builds messages. fmt::format() and what() give plain text, in which no front end can spell the
// options any more, so pass messages on with compose() and message_of().
namespace voxweld {

/// A wrong argument, with the options that it concerns.
class InvalidOption : public std::invalid_argument {
 public:
  explicit InvalidOption(const Message& message)
      : std::invalid_argument(message), message_(std::make_shared<Message>(message)) {}

  [[nodiscard]] const Message& message() const { return *message_; }

 private:
  std::shared_ptr<const Message> message_;
};

/// Throws InvalidOption for the first that is given, since it means nothing for that input.
void refuse_options(std::string_view input,
                    std::initializer_list<std::pair<Option, bool>> are_given);

/// The cause of any failure.
Message message_of(const std::exception& error);

/// Such as "1 frame" or "12 frames".
std::string counted(std::size_t count, std::string_view noun);

namespace detail {

struct Draft {
  fmt::memory_buffer text;
  std::vector<Message::Mention> mentions;
};

struct Insertion {
  Message message;
  Draft* draft;
};

template <class T>
using Argument = std::conditional_t<std::is_same_v<T, Option> || std::is_same_v<T, Message>,
                                    Insertion, std::decay_t<const T>>;

template <class T>
Argument<T> argument(const T& value, Draft& draft) {
  if constexpr (std::is_same_v<Argument<T>, Insertion>) {
    return {value, &draft};
  } else {
    return value;
  }
}

}  // namespace detail

/// As fmt::format(), but an argument may also be an Option or a Message.
template <class... Args>
Message compose(fmt::format_string<detail::Argument<Args>...> format, const Args&... args) {
  detail::Draft draft;
  fmt::format_to(fmt::appender(draft.text), format, detail::argument(args, draft)...);
  return {fmt::to_string(draft.text), std::move(draft.mentions)};
}

}  // namespace voxweld

template <>
struct fmt::formatter<voxweld::detail::Insertion> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }

  static auto format(const voxweld::detail::Insertion& insertion, format_context& context) {
    for (voxweld::Message::Mention mention : insertion.message.mentions()) {
      mention.offset += insertion.draft->text.size();
      insertion.draft->mentions.push_back(mention);
    }
    return std::copy(insertion.message.begin(), insertion.message.end(), context.out());
  }
};
