#include "io/message.hpp"

#include <gtest/gtest.h>

#include <string>

namespace voxweld {
namespace {

std::string bracketed(const Message& message) {
  return message.spelled([](const Option& option) { return '<' + std::string(option.name) + '>'; });
}

TEST(Message, IsTextWithTheCppNames) {
  const Error error(compose("give {} or {}", option::kDepthScale, option::kNoColor));
  EXPECT_STREQ(error.what(), "give depth_scale or color = false");
  ASSERT_EQ(error.message().mentions().size(), 2);
  EXPECT_EQ(error.message().mentions()[1].option, option::kNoColor);
}

TEST(Message, KeepsItsOptionsInsideAnother) {
  // Longer than any buffer that the formatter starts with.
  const std::string name(3000, 'x');
  const InvalidOption inner(compose("{} is {:.1f}", option::kDepthScale, 0.5));
  EXPECT_EQ(bracketed(compose("{}: {}; give {}.", name, message_of(inner), option::kTrack)),
            name + ": <depth_scale> is 0.5; give <poses>.");
}

TEST(Message, LeavesOtherTextAlone) {
  using namespace std::string_literals;
  const std::string name = "frames --frames {} \0\x01\xff"s;
  EXPECT_EQ(bracketed(compose("{}{}{}", name, option::kFrames, name)), name + "<frames>" + name);
}

}  // namespace
}  // namespace voxweld
