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
  // Adding is quicker than starting a GPU, and the host has more room.
  Volume merged = Volume::load(options.maps.front(), {.device = "cpu"});
  for (const std::filesystem::path& file : std::span(options.maps).subspan(1)) {
    try {
      merged.import_voxels(io::read_map_file(file));
    } catch (const std::invalid_argument& error) {
      throw Error(compose("cannot merge {} with {}: {}", file.string(),
                          options.maps.front().string(), message_of(error)));
    }
  }
  if (lock.was_bypassed()) {
    throw Error(compose("another program wrote {} during the merge", options.output.string()));
  }
  merged.save(options.output);
  return merged.block_count();
}

}  // namespace voxweld::job
