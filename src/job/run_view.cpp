#include "job/run_view.hpp"

#include <algorithm>

#include "io/message.hpp"
#include "io/output/whole_file.hpp"

namespace voxweld::job {

namespace fs = std::filesystem;

LiveView::Path poses_of(const FusionLog& log) {
  LiveView::Path path(log.path.size());
  std::ranges::transform(log.path, path.begin(), &io::PathEntry::camera_to_world);
  return path;
}

LiveView::Loops loops_of(const FusionLog& log) {
  const auto index_of = [&log](std::size_t position) -> std::optional<std::size_t> {
    const auto entry = std::ranges::lower_bound(log.path, position, {}, &io::PathEntry::position);
    if (entry == log.path.end() || entry->position != position || !entry->camera_to_world)
      return std::nullopt;
    return entry - log.path.begin();
  };
  LiveView::Loops loops;
  for (const auto& [earlier, later] : log.loops) {
    if (const auto from = index_of(earlier), to = index_of(later); from && to)
      loops.emplace_back(*from, *to);
  }
  return loops;
}

RunView::RunView(const Run& run) {
  const FuseOptions& options = run.options;
  if (!options.view && options.record.empty()) return;
  if (!options.record.empty()) unfinished_ = io::name_beside(options.record);
  try {
    view_.emplace(options.view, unfinished_, run.volume);
  } catch (const Error& error) {
    std::error_code ignored;
    fs::remove(unfinished_, ignored);
    throw Error(compose("{}: {}", options.view ? option::kView : option::kRecord, error.message()));
  }
}

void RunView::finish(Run& run, const Volume& volume) {
  if (!view_) return;
  const bool is_whole = !run.log.interrupted && run.outputs.errors().empty();
  try {
    view_->finish(volume, run.log.path_from_volume, poses_of(run.log), loops_of(run.log));
  } catch (const std::exception& error) {
    const Message cause = compose("the view has failed: {}", message_of(error));
    if (unfinished_.empty()) return run.outputs.warn(cause);
    return run.outputs.fail(compose("{}; {} has what came before", cause, unfinished_.string()));
  }
  run.outputs.stage(
      option::kRecord, run.options.record,
      [&](const fs::path& file) { io::move_over(unfinished_, file); }, is_whole);
  run.outputs.commit(is_whole);
}

}  // namespace voxweld::job
