#include "io/output/map_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "io/message.hpp"
#include "io/output/map_format.hpp"
#include "io/output/whole_file.hpp"
#include "voxweld/error.hpp"

namespace voxweld {

Voxels io::read_map_file(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  // A folder opens, and fails only when it is read.
  if (stream) stream.peek();
  if (stream.fail()) {
    throw Error(fmt::format("cannot read the map {}: {}", file.string(),
                            std::generic_category().message(errno)));
  }
  return read_map(stream, file.string());
}

Volume io::volume_from(const Voxels& map, std::string_view source, VolumeOptions options) {
  options.voxel_size = map.voxel_size;
  options.truncation = map.truncation;
  options.free_space = map.free_space.cell_size;
  options.origin = map.origin;
  Volume volume(options);
  // The default cap leaves room for a copy of the map, and here that copy is already held.
  const std::size_t held = (map.voxels.size() + map.free_space.cells.size()) * sizeof(Voxel) +
                           map.colors.size() * sizeof(VoxelColor);
  if (options.max_memory == 0 && volume.options().device == "cpu" &&
      held > volume.options().max_memory / 8) {
    options.max_memory = volume.options().max_memory + held / 2;
    volume = Volume(options);
  }
  try {
    volume.import_voxels(map);
  } catch (const std::invalid_argument& error) {
    throw Error(fmt::format("cannot read the map {}: it is damaged ({})", source, error.what()));
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(compose("cannot load the map {}: {}", source, error.message()));
  }
  return volume;
}

void io::write_map_file(const std::filesystem::path& file, const Voxels& map) {
  // A map may be the only copy of a scan, so it is on the disk before it replaces the last one.
  io::write_whole_file(
      file, [&map](std::ostream& stream) { io::write_map(stream, map); },
      io::Durability::power_cut);
}

void Volume::save(const std::filesystem::path& file) const {
  io::write_map_file(file, export_voxels());
}

Volume Volume::load(const std::filesystem::path& file, VolumeOptions options) {
  return io::volume_from(io::read_map_file(file), file.string(), std::move(options));
}

}  // namespace voxweld
