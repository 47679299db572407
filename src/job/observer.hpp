#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "voxweld/model.hpp"
#include "voxweld/scan.hpp"

namespace voxweld::job {

struct Run;

/// A front end's part in a run, which itself prints nothing and handles no signal. Every call comes
/// from the thread that started the run.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The text of a message, for the report.
  [[nodiscard]] virtual std::string spell(const Message& message) const { return message; }
  /// Asked before each frame. The run then stops reading, and writes what it has.
  [[nodiscard]] virtual bool interrupted() const { return false; }

  /// The source is open and the map is made.
  virtual void on_start(const Run& /*run*/) {}
  virtual void on_problem(const FrameProblem& /*problem*/) {}
  /// First with no frame done, then after each.
  virtual void on_progress(std::size_t /*done*/, std::optional<std::size_t> /*total*/,
                           std::size_t /*lost*/) {}
  /// The frames are read, and nothing is written yet.
  virtual void on_fused(const Run& /*run*/) {}
  virtual void on_model(const Model& /*model*/) {}
  virtual void on_written(const Option& /*output*/, const std::filesystem::path& /*file*/) {}
  virtual void on_warning(const Message& /*message*/) {}
  /// A failure that the run outlives.
  virtual void on_error(const Message& /*message*/) {}
};

}  // namespace voxweld::job
