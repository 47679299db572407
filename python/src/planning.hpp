#pragma once

#include <nanobind/nanobind.h>

#include "voxweld/volume.hpp"

namespace voxweld::python {

/// The calls that take points, and those of a live map.
void bind_planning(nanobind::module_& module, nanobind::class_<Volume>& volume);

}  // namespace voxweld::python
