#pragma once

#include <nanobind/nanobind.h>

namespace voxweld::python {

/// Scanner and Slam.
void bind_tracking(nanobind::module_& module);

}  // namespace voxweld::python
