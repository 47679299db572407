#include "io/message.hpp"
#include "io/output/whole_file.hpp"
#include "job/steps.hpp"

namespace voxweld::job {
namespace {

namespace fs = std::filesystem;

/// Empty for a file that was not asked for, or is a stream.
fs::path name_for(fs::path file, std::size_t segment) {
  if (file.empty() || io::is_written_directly(file)) return {};
  return file.replace_extension(fmt::format("segment-{}{}", segment, file.extension().string()));
}

}  // namespace

void write_segments(Run& run, const io::FrameSource& source) {
  const FuseOptions& options = run.options;
  Outputs& outputs = run.outputs;
  const bool is_whole = !run.log.interrupted && outputs.errors().empty();
  for (const auto& numbered : run.log.segments) {
    const std::size_t number = numbered.first;
    const Segment& segment = numbered.second;
    outputs.warn(compose(
        "segment {}, {} from frame {} to {}, never met the rest of the scan, so it has files of "
        "its "
        "own. To join them, scan from a place that one shows to a place that the other does",
        number, counted(segment.path.size(), "frame"), segment.path.front().position,
        segment.path.back().position));
    outputs.stage(option::kSaveMap, name_for(options.save_map, number),
                  [&](const fs::path& file) { segment.volume->save(file); });
    outputs.stage(
        option::kTrajectory, name_for(options.trajectory, number), [&](const fs::path& file) {
          // Formats without timestamps need a row for every frame.
          std::vector<io::PathEntry> path = run.log.path;
          auto own = segment.path.begin();
          for (io::PathEntry& entry : path) {
            const bool is_own = own != segment.path.end() && own->position == entry.position;
            entry.camera_to_world = is_own ? own++->camera_to_world : std::nullopt;
          }
          write_trajectory(options, source, path, file);
        });
    outputs.stage(option::kMesh, name_for(options.surface.mesh, number), [&](const fs::path& file) {
      segment.volume->extract_mesh(options.surface.options).save(file);
    });
    outputs.stage(option::kCloud, name_for(options.surface.cloud, number),
                  [&](const fs::path& file) {
                    segment.volume->extract_cloud(options.surface.options).save(file);
                  });
  }
  outputs.commit(is_whole);
}

}  // namespace voxweld::job
