#pragma once

#include <voxweld/kit/limits.hpp>

namespace pcl::device {

// A template of its own, so that clients can specialise it in this namespace.
template <class T>
struct numeric_limits : voxweld::kit::numeric_limits<T> {};

}  // namespace pcl::device
