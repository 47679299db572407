#include "cli/command.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <functional>
#include <limits>
#include <tuple>

#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "cli/spelling.hpp"
#include "cli/subcommands.hpp"
#include "cli/values.hpp"
#include "io/message.hpp"
#include "io/scan/pose_convention.hpp"

namespace voxweld::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongUsage = 2;
constexpr int kMaxThreads = 1024;
constexpr int kMaxSimulatedFrames = 999'999;

constexpr const char* kExamples = R"(Examples:
  voxweld simulate room                  Write a scan to try it on
  voxweld info room                      See what a folder holds
  voxweld fuse room -o room.glb          Make a model of it
  voxweld fuse --help                    List a subcommand's flags

Exit status: 0, 1 on failure, 2 on wrong usage.)";

constexpr const char* kFuseExamples = R"(Examples:
  voxweld fuse scan -o room.glb
  voxweld fuse scan --object -o thing.stl
  voxweld fuse scan --poses track -o mesh.ply --trajectory path.txt --preview mesh.png
  voxweld fuse depth_images --intrinsics 525,525,319.5,239.5 --depth-scale 1000 -o mesh.glb
  voxweld fuse scan --frames 0:500 --voxel 0.005 --save-map part.vxw
  voxweld fuse realsense: --view -o room.glb --floor-plan room.yaml

Ctrl-C or SIGTERM stops reading, and writes what has been fused, beside any earlier file.)";

using Text = const std::string&;

// Declares flags on one subcommand, under one heading of its help.
class Flags {
 public:
  Flags(CLI::App* app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  CLI::Option* value(Text names, Text placeholder, Text help,
                     const std::function<void(Text)>& take) {
    const auto take_or_blame = [take, name = names.substr(0, names.find(','))](Text text) {
      try {
        take(text);
      } catch (const std::invalid_argument& error) {
        throw CLI::ValidationError(name, error.what());
      }
    };
    return app_->add_option_function<std::string>(names, take_or_blame, help)
        ->type_name(placeholder)
        ->group(heading_);
  }

  template <class Target, class Value>
  CLI::Option* value(Text names, Text placeholder, Text help, Target& target,
                     Value (*parse)(std::string_view)) {
    return value(names, placeholder, help, [&target, parse](Text text) { target = parse(text); });
  }

  CLI::Option* path(Text names, Text placeholder, Text help, std::filesystem::path& target) {
    return value(names, placeholder, help, target, parse_path);
  }

  CLI::Option* toggle(Text name, Text help, const std::function<void()>& set) {
    return app_->add_flag_callback(name, set, help)->group(heading_);
  }

 private:
  CLI::App* app_;
  std::string heading_;
};

void declare_scan(Flags flags, ScanOptions& scan, bool& refine) {
  flags.value("--poses", "track|given|FILE|refine[:FILE]",
              "By default given where the scan has poses, else track. Refine corrects their drift",
              [&scan, &refine](Text text) {
                constexpr std::string_view kRefineFile = "refine:";
                scan.poses = text == "track" ? PoseUse::optional : PoseUse::required;
                refine = text == "refine" || text.starts_with(kRefineFile);
                if (text == "track" || text == "given" || text == "refine") return;
                scan.poses_file = parse_path(text.substr(refine ? kRefineFile.size() : 0));
              });
  flags.value("--pose-convention", "WORDS",
              "How the poses are stored: any of world-to-camera,opengl,transposed,w-first",
              scan.pose_convention, scan_io::parse_pose_convention);
  flags.value("--frames", "START:STOP[:STEP]", "Positions among all depth frames; STOP is excluded",
              scan.frames, parse_frames);
  flags.value(
      "--intrinsics", "fx,fy,cx,cy|FILE",
      "The depth camera's, in pixels, or a calibration; replaces the scan's", [&scan](Text text) {
        std::error_code ignored;
        const bool has_extension = text.find('.') != text.npos &&
                                   std::isalpha(static_cast<unsigned char>(text.back())) != 0;
        if (std::filesystem::exists(text, ignored) ||
            (has_extension && text.find(',') == text.npos)) {
          scan.intrinsics_file = text;
        } else {
          scan.intrinsics = parse_intrinsics(text);
        }
      });
  const auto files = [&flags](Text flag, Text help, std::string& target) {
    return flags.value(flag, "FILES", help,
                       [&target](Text text) { target = parse_path(text).string(); });
  };
  files("--depth", "A folder, a pattern such as 'd_*.png', or a bag's topic", scan.depth_files);
  CLI::Option* const color = files("--color", "The same, or a video", scan.color_files);
  files("--confidence", "A folder or a pattern", scan.confidence_files);
  CLI::Option* const mask = files("--mask", "A folder or a pattern", scan.mask_files);
  flags.toggle("--align-depth", "Fit each frame's scale and shift, as a network's depth needs",
               [&scan] { scan.align_depth = true; });
  flags.value("--depth-scale", "UNITS", "Depth units per metre; replaces the scan's",
              scan.depth_scale, parse_positive);
  flags.toggle("--no-color", "Ignore the colour images", [&scan] { scan.color = false; })
      ->excludes(color);
  flags.toggle("--no-masks", "Ignore the masks", [&scan] { scan.masks = false; })->excludes(mask);
  flags.toggle("--no-check", "Do not check depth, intrinsics and poses against each other",
               [&scan] { scan.check = false; });
}

void declare_surface(Flags flags, job::SurfaceOutputs& surface) {
  flags.path("-o,--output", "MESH", "The mesh: .ply, .obj, .stl or .glb", surface.mesh);
  flags.path("--cloud", "FILE", "Its vertices, with normals and colour: .ply or .pcd",
             surface.cloud);
  flags.value("--units", "m|cm|mm|in", "Of both; by default mm for an object's STL, else m",
              surface.units_per_metre, parse_units);
  CLI::Option* const plan = flags.path(
      "--floor-plan", "FILE.yaml",
      "The 2D map that ROS's map server loads, with NAME.pgm beside it", surface.floor_plan);
  flags
      .value("--plan-heights", "LOW,HIGH",
             fmt::format("Of what is in the way, in metres above the floor (default {},{})",
                         surface.plan.min_height, surface.plan.max_height),
             [&surface](Text text) {
               std::tie(surface.plan.min_height, surface.plan.max_height) = parse_heights(text);
             })
      ->needs(plan);
}

void declare_model(Flags flags, ModelOptions& model) {
  flags.value("--min-weight", "WEIGHT",
              "Leave out voxels with less weight; an observation weighs 1", model.min_weight,
              parse_non_negative);
  flags.value("--min-component", "TRIANGLES",
              "Leave out smaller pieces (default: crumbs with little evidence); 0 keeps all",
              [&model](Text text) {
                model.min_component = parse_count(text, 0, std::numeric_limits<int>::max());
              });
  flags.value("--up", "AXIS|x,y,z", "The way up, such as z or -y; by default it is found", model.up,
              parse_up);
  flags.value("--crop", "x,y,z,X,Y,Z", "Keep this box: its low and its high corner, in metres",
              model.crop, parse_box);
  flags.toggle("--object", "Keep the thing that the cameras circle, as one closed solid",
               [&model] { model.object = true; });
  flags.value("--triangles", "N|all", "Simplify (default: a GLB, within a fraction of a voxel)",
              model.triangles, parse_triangles);
}

void declare_fused_model(Flags flags, job::FuseOptions& arguments) {
  job::SurfaceOutputs& surface = arguments.surface;
  flags.value("--world", "upright|first-camera", "The frame of a tracked scan (default upright)",
              arguments.world, parse_world);
  declare_model(flags, surface.model);
  CLI::Option* const size =
      flags.value("--texture-size", "TEXELS",
                  fmt::format("The most along a side of a GLB's or an OBJ's atlas (default {})",
                              surface.model.texture_size),
                  [&surface](Text text) {
                    surface.model.texture_size =
                        static_cast<int>(parse_count(text, kMinTextureSize, kMaxTextureSize));
                  });
  flags
      .toggle("--no-texture", "Colour the vertices instead",
              [&surface] { surface.texture = false; })
      ->excludes(size);
}

void declare_device(Flags flags, VolumeOptions& volume) {
  flags.value("--device", "auto|cpu|cuda[:N]", "By default the first usable GPU, else the CPU",
              volume.device, parse_device);
  flags.value("--threads", "N", "The engine's CPU threads; by default every core",
              [&volume](Text text) {
                volume.threads = static_cast<int>(parse_count(text, 0, kMaxThreads));
              });
}

void declare_cap(Flags flags, VolumeOptions& volume) {
  flags.value("--max-memory", "SIZE",
              "Caps the map, such as 500M or 2G; by default below what is free", volume.max_memory,
              parse_bytes);
}

void declare_same_world(Flags flags, VolumeOptions& volume) {
  flags.toggle("--same-world", "Vouch that the maps and poses share one world frame",
               [&volume] { volume.same_world = true; });
}

void declare_map(Flags flags, job::FuseOptions& arguments) {
  VolumeOptions& volume = arguments.volume;
  flags.value("--voxel", "METRES", "The voxel size (by default one that suits the scan)",
              [&arguments](Text text) {
                arguments.volume.voxel_size = parse_positive(text);
                arguments.voxel_size_given = true;
              });
  flags.value("--truncation", "METRES", "Half the band round a surface (default 4 voxels)",
              volume.truncation, parse_positive);
  flags.value("--min-depth", "METRES", "Drop nearer readings (default one voxel)", volume.min_depth,
              parse_non_negative);
  flags.value("--max-depth", "METRES", "Drop farther readings (default: those too coarse to fuse)",
              volume.max_depth, parse_limit);
  flags.value("--free-space", "METRES",
              "Keep an occupancy grid of this cell size (0.05 for a floor plan)", volume.free_space,
              parse_positive);
  CLI::Option* const carve =
      flags.toggle("--carve", "Fade what later frames see through (default when tracking)",
                   [&arguments] { arguments.carve = true; });
  flags
      .toggle("--no-carve", "Keep it (default with given poses)",
              [&arguments] { arguments.carve = false; })
      ->excludes(carve);
  flags.path("--load-map", "FILE", "Add the scan to a saved map, aligned with it",
             arguments.load_map);
  declare_same_world(flags, volume);
  declare_cap(flags, volume);
}

CLI::App* declare_fuse(CLI::App& app, job::FuseOptions& arguments) {
  CLI::App* const command = app.add_subcommand("fuse", "Turn a scan into a mesh and a camera path");
  command->footer(kFuseExamples);
  Flags input(command, "Input");
  input
      .path("INPUT", "", "The scan's folder or recording, or realsense: for a live camera",
            arguments.input)
      ->required();
  declare_scan(input, arguments.scan, arguments.refine);
  arguments.close_loops = true;
  input.toggle("--no-loop-closure", "Track in a single pass, which is quicker and leaves its drift",
               [&arguments] { arguments.close_loops = false; });
  input.toggle("--strict", "Fail on a damaged, blank or lost frame, instead of going on",
               [&arguments] { arguments.scan.strict = true; });
  input.path("--reference", "FILE", "A camera path to print the ATE against, not the scan's own",
             arguments.reference);
  Flags output(command, "Output");
  declare_surface(output, arguments.surface);
  output.path("--trajectory", "FILE", "The camera path: .log, .csv, .kitti, or else TUM rows",
              arguments.trajectory);
  output.value("--trajectory-format", "tum|csv|log|kitti", "Its format, whatever the extension",
               arguments.trajectory_format, parse_trajectory_format);
  output.path("--preview", "FILE.png", "A picture of the model with the camera path",
              arguments.preview);
  output.path("--report", "FILE.json", "Counts, times and warnings", arguments.report);
  output.path("--save-map", "FILE", "The map, to resume, merge or mesh later", arguments.save_map);
  output.toggle("--view", "Show the run in Rerun as it goes",
                [&arguments] { arguments.view = true; });
  output.path("--record", "FILE.rrd", "Save that view", arguments.record);
  declare_fused_model({command, "Model"}, arguments);
  declare_map({command, "Map"}, arguments);
  declare_device({command, "Device"}, arguments.volume);
  return command;
}

CLI::App* declare_info(CLI::App& app, InfoOptions& arguments) {
  CLI::App* const command =
      app.add_subcommand("info", "Describe a scan or a map, or list the devices");
  command->footer("Examples:\n  voxweld info\n  voxweld info scan\n  voxweld info room.vxw");
  Flags flags(command, "Options");
  flags.path("INPUT", "", "A scan's folder or a map; without it, the devices", arguments.input);
  declare_scan(flags, arguments.scan, arguments.refine);
  return command;
}

CLI::App* declare_mesh(CLI::App& app, job::MeshMapOptions& arguments) {
  CLI::App* const command = app.add_subcommand("mesh", "Turn a saved map into a mesh");
  command->footer("Example:\n  voxweld mesh room.vxw -o room.glb --triangles 50000");
  Flags flags(command, "Options");
  flags.path("MAP", "", "A map from --save-map or merge", arguments.map)->required();
  arguments.surface.texture = false;
  declare_surface(flags, arguments.surface);
  declare_model(flags, arguments.surface.model);
  declare_cap(flags, arguments.volume);
  declare_device(flags, arguments.volume);
  return command;
}

CLI::App* declare_merge(CLI::App& app, job::MergeOptions& arguments) {
  CLI::App* const command =
      app.add_subcommand("merge", "Add up maps, and align those of another world frame");
  command->footer("Example:\n  voxweld merge first.vxw second.vxw -o both.vxw");
  command
      ->add_option_function<std::vector<std::string>>(
          "MAP",
          [&arguments](const std::vector<std::string>& maps) {
            arguments.maps.assign(maps.begin(), maps.end());
          },
          "Maps of one voxel size and truncation")
      ->type_name("")
      ->required();
  Flags flags(command, "Options");
  flags.path("-o,--output", "MAP", "The merged map", arguments.output)->required();
  declare_same_world(flags, arguments.volume);
  declare_cap(flags, arguments.volume);
  return command;
}

CLI::App* declare_eval(CLI::App& app, job::EvalOptions& arguments) {
  CLI::App* const command =
      app.add_subcommand("eval", "Measure a camera path or a mesh against a reference");
  command->footer(
      "Examples:\n  voxweld eval path.txt groundtruth.txt\n  voxweld eval path.txt scan\n"
      "  voxweld eval mesh.ply reference.ply --threshold 0.05");
  Flags flags(command, "Options");
  flags.path("INPUT", "", "A trajectory file, or a .ply mesh or cloud", arguments.input)
      ->required();
  flags
      .path("REFERENCE", "", "One of the same kind, or for a path a scan's folder",
            arguments.reference)
      ->required();
  flags.value("--span", "FRAMES",
              fmt::format("Of a path's relative error (default {})", job::kDefaultSpan),
              [&arguments](Text text) {
                arguments.span = parse_count(text, 1, std::numeric_limits<int>::max());
              });
  flags.value("--threshold", "METRES",
              fmt::format("Of a mesh's precision and recall (default {})", job::kDefaultThreshold),
              arguments.threshold, parse_positive);
  flags.path("--report", "FILE.json", "The figures and warnings", arguments.report);
  return command;
}

void declare_simulate(CLI::App& app, simulate::RoomScan& arguments) {
  CLI::App* const command =
      app.add_subcommand("simulate", "Write a scan of furnished rooms, with exact poses");
  command->footer("Example:\n  voxweld simulate room --frames 60 --size 320x240");
  Flags flags(command, "Options");
  flags.path("DIR", "", "A new or empty folder", arguments.folder)->required();
  flags.value(
      "--scene", "room|object|flat|ring",
      "A room (the default) or a thing on a table; or, with drift, four rooms or a corridor",
      [&arguments](Text text) { arguments.walk = simulate::parse_walk(text); });
  flags.value("--frames", "N", "How many (by default once round)", [&arguments](Text text) {
    arguments.frames = static_cast<int>(parse_count(text, 1, kMaxSimulatedFrames));
  });
  flags.value("--size", "WIDTHxHEIGHT",
              fmt::format("Of the images (default {}x{})", arguments.width, arguments.height),
              [&arguments](Text text) {
                std::tie(arguments.width, arguments.height) = parse_image_size(text);
              });
  flags.value("--seed", "N", "Picks the room, the path and the noise (default 0)",
              [&arguments](Text text) {
                arguments.seed = parse_count(text, 0, std::numeric_limits<std::uint32_t>::max());
              });
  flags.toggle("--no-noise", "Leave out the sensor's noise",
               [&arguments] { arguments.noise = false; });
}

// Returns whether all went well.
bool parse_and_run(int argc, const char* const* argv) {
  CLI::App app("voxweld turns depth frames into a camera path and a coloured mesh.", "voxweld");
  app.set_version_flag("--version", "voxweld " + version());
  app.get_formatter()->column_width(32);
  app.require_subcommand(0, 1);
  job::FuseOptions fuse_arguments;
  InfoOptions info_arguments;
  job::MeshMapOptions mesh_arguments;
  job::MergeOptions merge_arguments;
  job::EvalOptions eval_arguments;
  simulate::RoomScan simulate_arguments;
  const CLI::App* const fuse_command = declare_fuse(app, fuse_arguments);
  const CLI::App* const info_command = declare_info(app, info_arguments);
  const CLI::App* const mesh_command = declare_mesh(app, mesh_arguments);
  const CLI::App* const merge_command = declare_merge(app, merge_arguments);
  const CLI::App* const eval_command = declare_eval(app, eval_arguments);
  declare_simulate(app, simulate_arguments);
  app.footer(kExamples);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return true;
  } catch (const CLI::ParseError& error) {
    throw InvalidOption(error.what());
  }

  if (app.get_subcommands().empty()) {
    throw InvalidOption("name a subcommand: fuse, info, mesh, merge, eval or simulate");
  }
  if (fuse_command->parsed()) {
    fuse_arguments.track = fuse_arguments.scan.poses == PoseUse::optional;
    return cli::fuse(fuse_arguments);
  }
  if (mesh_command->parsed()) return mesh(mesh_arguments);
  if (info_command->parsed()) {
    info(info_arguments);
  } else if (merge_command->parsed()) {
    merge(merge_arguments);
  } else if (eval_command->parsed()) {
    cli::evaluate(eval_arguments);
  } else {
    write_simulated_scan(simulate_arguments);
  }
  return true;
}

}  // namespace

int run(int argc, const char* const* argv) {
  survive_failed_writes();
  try {
    return parse_and_run(argc, argv) ? 0 : kFailure;
  } catch (const InvalidOption& error) {
    print_usage_error(with_flags(error.message()));
    return kWrongUsage;
  } catch (const std::exception& error) {
    print_error(with_flags(message_of(error)));
    return kFailure;
  }
}

}  // namespace voxweld::cli
