#pragma once

#include "job/fuse.hpp"
#include "job/live_view.hpp"

namespace voxweld::job {

LiveView::Path poses_of(const FusionLog& log);
/// Those whose ends both have poses.
LiveView::Loops loops_of(const FusionLog& log);

/// A run's view, and the file that it records to until the run has ended.
class RunView {
 public:
  explicit RunView(const Run& run);

  /// Null if none was asked for.
  LiveView* get() { return view_ ? &*view_ : nullptr; }

  void finish(Run& run, const Volume& volume);

 private:
  std::filesystem::path unfinished_;
  std::optional<LiveView> view_;
};

}  // namespace voxweld::job
