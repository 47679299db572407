#include "job/maps.hpp"

#include <deque>
#include <stdexcept>

#include "io/message.hpp"
#include "io/output/file_lock.hpp"
#include "io/output/map_file.hpp"

namespace voxweld::job {

bool mesh_map(const MeshMapOptions& options, Observer& observer) {
  check_outputs(options.surface.files(), {{option::kMap, options.map, FileKind::map}});
  Outputs outputs(observer);
  const Volume volume = Volume::load(options.map, options.volume);
  outputs.stage_floor_plan(volume, options.surface, true);
  if (options.surface.mesh.empty() && options.surface.cloud.empty())
    return outputs.errors().empty();
  if (const auto model = outputs.make_model(volume, Keyframes(volume), options.surface)) {
    outputs.stage_surface(*model, options.surface, true);
    outputs.commit(true);
  }
  return outputs.errors().empty();
}

Merge merge_maps(const MergeOptions& options) {
  check_outputs({{option::kMergedMap, options.output, FileKind::map}}, {});
  const io::FileLock lock(options.output);
  const std::string first = options.maps.front().string();
  bool is_tracked = false;
  Volume merged = [&] {
    const Voxels map = io::read_map_file(first);
    is_tracked = map.world > kUnknownWorld;
    // Adding is quicker than starting a GPU, and the host has more room.
    return io::volume_from(map, first,
                           {.device = "cpu",
                            .max_memory = options.volume.max_memory,
                            .same_world = options.volume.same_world});
  }();
  Merge result;
  // A map may meet the others only through one that is named after it.
  std::deque waiting(options.maps.begin() + 1, options.maps.end());
  for (std::size_t refused = 0; !waiting.empty(); waiting.pop_front()) {
    const std::filesystem::path file = waiting.front();
    Voxels map = io::read_map_file(file);
    // Two scans' given poses need not share a frame, so the volume is to check them.
    if (map.world == kGivenWorld && !is_tracked) map.world = kUnknownWorld;
    try {
      if (const Pose motion = merged.import_voxels(map); motion != Pose()) {
        result.aligned.emplace_back(file, motion);
      } else if (map.world > kUnknownWorld) {
        is_tracked = true;
      }
      refused = 0;
    } catch (const std::exception& error) {
      const bool may_fit_later = typeid(error) == typeid(Error) && ++refused < waiting.size();
      if (!may_fit_later)
        throw Error(
            compose("cannot merge {} with {}: {}", file.string(), first, message_of(error)));
      waiting.push_back(file);
    }
  }
  if (lock.was_bypassed()) {
    throw Error(compose("another program wrote {} during the merge", options.output.string()));
  }
  merged.save(options.output);
  result.blocks = merged.block_count();
  return result;
}

}  // namespace voxweld::job
