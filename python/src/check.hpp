#pragma once

#include <nanobind/nanobind.h>

namespace voxweld::python {

/// Adds `check_frames`, the check that open_scan makes too.
void bind_check(nanobind::module_& module);

}  // namespace voxweld::python
