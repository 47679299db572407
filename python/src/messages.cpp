#include "messages.hpp"

#include <string>
#include <utility>

#include "io/message.hpp"

namespace voxweld::python {
namespace {

namespace nb = nanobind;

// Any other argument has its option's name.
constexpr std::pair<Option, const char*> kArguments[] = {
    {option::kGivenPoses, "poses=\"required\""},
    {option::kIntrinsicsWithForm, "intrinsics=(fx, fy, cx, cy)"},
    {option::kNoCheck, "check=False"},
    {option::kNoColor, "color=False"},
    {option::kNoMasks, "masks=False"},
    {option::kPosesFile, "a poses_file"},
    {option::kTrack, "poses=\"optional\""},
};

std::string argument_of(const Option& option) {
  for (const auto& [known, argument] : kArguments) {
    if (known == option) return argument;
  }
  return std::string(option.name);
}

}  // namespace

nb::object text(const Message& message) {
  const std::string bytes = message.spelled(argument_of);
  return nb::steal(PyUnicode_DecodeFSDefaultAndSize(bytes.data(), std::ssize(bytes)));
}

nb::tuple fields_of(const FrameProblem& problem) {
  return nb::make_tuple(problem.position, text(problem.name), text(problem.cause), problem.skipped);
}

void translate(const std::exception_ptr& thrown, void*) {
  const auto raise = [](const char* module, const char* type, const std::exception& error) {
    PyErr_SetObject(nb::module_::import_(module).attr(type).ptr(), text(message_of(error)).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const OutOfMemory& error) {
    raise("voxweld._errors", "OutOfMemory", error);
  } catch (const Error& error) {
    raise("voxweld._errors", "Error", error);
  } catch (const std::invalid_argument& error) {
    raise("builtins", "ValueError", error);
  }
}

}  // namespace voxweld::python
