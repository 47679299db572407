#include "job/maps.hpp"

#include <span>
#include <stdexcept>

#include "io/message.hpp"
#include "io/output/file_lock.hpp"
#include "io/output/map_file.hpp"

namespace voxweld::job {

bool mesh_map(const MeshMapOptions& options, Observer& observer) {
  check_outputs(options.surface.files(), {{option::kMap, options.map, FileKind::map}});
  Outputs outputs(observer);
  const Volume volume = Volume::load(options.map, options.volume);
  if (const std::optional<Mesh> mesh = outputs.extract_mesh(volume, options.surface.options)) {
    outputs.stage_surface(*mesh, options.surface);
    outputs.commit(true);
  }
  return outputs.errors().empty();
}

std::size_t merge_maps(const MergeOptions& options) {
  check_outputs({{option::kMergedMap, options.output, FileKind::map}}, {});
  const io::FileLock lock(options.output);
  bool is_tracked = false;
  const auto read = [&](const std::filesystem::path& file, bool is_first) {
    Voxels map = io::read_map_file(file);
    // Two scans' given poses need not share a frame, so the volume is to check them.
    if (map.world == kGivenWorld && !is_first && !is_tracked) map.world = kUnknownWorld;
    is_tracked = is_tracked || map.world > kUnknownWorld;
    return map;
  };
  const std::string first = options.maps.front().string();
  // Adding is quicker than starting a GPU, and the host has more room.
  Volume merged = io::volume_from(read(first, true), first,
                                  {.device = "cpu",
                                   .max_memory = options.volume.max_memory,
                                   .same_world = options.volume.same_world});
  for (const std::filesystem::path& file : std::span(options.maps).subspan(1)) {
    const Voxels map = read(file, false);
    try {
      merged.import_voxels(map);
    } catch (const std::exception& error) {
      throw Error(compose("cannot merge {} with {}: {}", file.string(), first, message_of(error)));
    }
  }
  if (lock.was_bypassed()) {
    throw Error(compose("another program wrote {} during the merge", options.output.string()));
  }
  merged.save(options.output);
  return merged.block_count();
}

}  // namespace voxweld::job
