#pragma once

#include <initializer_list>

#include "voxweld/error.hpp"

namespace voxweld {

/// Texts and options, one after another.
inline Message joined(std::initializer_list<Message> parts) {
  std::string text;
  std::vector<Message::Mention> mentions;
  for (const Message& part : parts) {
    for (Message::Mention mention : part.mentions()) {
      mention.offset += text.size();
      mentions.push_back(mention);
    }
    text += part;
  }
  return {std::move(text), std::move(mentions)};
}

}  // namespace voxweld
