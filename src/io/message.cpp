#include "io/message.hpp"

#include <new>

namespace voxweld {

Message message_of(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Error*>(&error)) return failure->message();
  if (const auto* refusal = dynamic_cast<const InvalidOption*>(&error)) return refusal->message();
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace voxweld
