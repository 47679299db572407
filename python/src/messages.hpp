// The library's messages and exceptions, as Python's.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>

#include "voxweld/scan.hpp"

namespace voxweld::python {

/// A str, with each option as its argument. It may hold a file's name, which need not be UTF-8.
nanobind::object text(const Message& message);

/// Those of the package's FrameProblem.
nanobind::tuple fields_of(const FrameProblem& problem);

/// An exception translator.
void translate(const std::exception_ptr& thrown, void* unused);

}  // namespace voxweld::python
