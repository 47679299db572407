#pragma once

#include <string>

#include "io/eval/camera_path.hpp"
#include "job/fuse.hpp"

namespace voxweld::job {

/// The camera path that FuseOptions::reference names. It does nothing if that is empty.
class ReferencePath {
 public:
  /// Reads it and pairs it with the source's frames, so that a bad one fails before fusing.
  ReferencePath(const FuseOptions& options, const io::FrameSource& source, Outputs& outputs);

  /// Replaces the run's trajectory error with that of its finished path against this one.
  void measure(Run& run) const;

 private:
  /// For each of the source's frames, by position, in voxweld's axes.
  eval::PathPoses poses_;
  /// Whether ICL-NUIM's axes were assumed for a file that does not state them.
  bool axes_are_assumed_ = false;
};

/// For a path that was taken to be in ICL-NUIM's axes, and seems not to be.
Message mirror_warning(const std::string& name);

}  // namespace voxweld::job
