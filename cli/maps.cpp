#include <fmt/core.h>

#include <span>
#include <stdexcept>

#include "cli/console.hpp"
#include "cli/outputs.hpp"
#include "cli/subcommands.hpp"
#include "io/output/map_file.hpp"
#include "voxweld/error.hpp"

namespace voxweld::cli {

bool mesh(const MeshArguments& arguments) {
  check_outputs({{"-o", arguments.surface.mesh, FileKind::mesh},
                 {"--cloud", arguments.surface.cloud, FileKind::cloud}},
                {{"MAP", arguments.map, FileKind::map}});
  Outputs outputs;
  outputs.write_surface(Volume::load(arguments.map, arguments.volume), arguments.surface);
  return outputs.errors().empty();
}

void merge(const MergeArguments& arguments) {
  check_outputs({{"-o", arguments.output, FileKind::map}}, {});
  // Adding is quicker than starting a GPU, and the host has more room.
  Volume merged = Volume::load(arguments.maps.front(), {.device = "cpu"});
  for (const std::filesystem::path& file : std::span(arguments.maps).subspan(1)) {
    try {
      merged.import_voxels(io::read_map_file(file));
    } catch (const std::invalid_argument& error) {
      throw Error(fmt::format("cannot merge {} with {}: {}", file.string(),
                              arguments.maps.front().string(), error.what()));
    }
  }
  merged.save(arguments.output);
  print_row("Merged", fmt::format("{}, {}", counted(arguments.maps.size(), "map"),
                                  counted(merged.block_count(), "block")));
  print_row("Map", arguments.output.string());
}

}  // namespace voxweld::cli
