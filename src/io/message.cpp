#include "io/message.hpp"

#include <new>

namespace voxweld {

Message message_of(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Error*>(&error)) return failure->message();
  if (const auto* refusal = dynamic_cast<const InvalidOption*>(&error)) return refusal->message();
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

void refuse_options(std::string_view input,
                    std::initializer_list<std::pair<Option, bool>> are_given) {
  for (const auto& [option, is_given] : are_given) {
    if (is_given) throw InvalidOption(compose("{} is not for {}", option, input));
  }
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace voxweld
