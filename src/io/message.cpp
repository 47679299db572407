#include "io/message.hpp"

#include <new>

namespace voxweld {

Message message_of(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Error*>(&error)) return failure->message();
  if (const auto* refusal = dynamic_cast<const InvalidOption*>(&error)) return refusal->message();
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

}  // namespace voxweld
