#pragma once

#include <stdexcept>

namespace voxweld {

/// A failure outside the caller's arguments: a bad file, a missing device.
/// Wrong arguments throw std::invalid_argument instead.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The map reached VolumeOptions::max_memory, or the device ran out of memory.
/// The map is still valid: a frame is fused whole or not at all.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace voxweld
