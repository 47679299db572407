#pragma once

#include <string_view>

#include "voxweld/error.hpp"

namespace voxweld::scan_io {

/// Removes that many bytes from the front.
inline std::string_view take_bytes(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) throw Error("the file is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

/// A little-endian number, or an array of them.
template <class T>
T take(std::string_view& bytes) {
  T value;
  take_bytes(bytes, sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
  return value;
}

}  // namespace voxweld::scan_io
