#pragma once

#include <nanobind/nanobind.h>

namespace voxweld::python {

/// Adds `fuse`, the run that the command makes too.
void bind_job(nanobind::module_& module);

}  // namespace voxweld::python
