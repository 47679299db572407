#pragma once

#include <nanobind/nanobind.h>

namespace voxweld::python {

void bind_model(nanobind::module_& module);

}  // namespace voxweld::python
