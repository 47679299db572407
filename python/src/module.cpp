// voxweld._core: the engine, as the Python package calls it. _core.pyi lists what is here.
#include <dlfcn.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <omp.h>

#include <sstream>

#include "arrays.hpp"
#include "calls.hpp"
#include "check.hpp"
#include "cli/command.hpp"
#include "frame.hpp"
#include "io/helper.hpp"
#include "io/output/map_file.hpp"
#include "io/output/map_format.hpp"
#include "io/scan/pose_convention.hpp"
#include "job.hpp"
#include "matrices.hpp"
#include "messages.hpp"
#include "model.hpp"
#include "planning.hpp"
#include "tracking.hpp"
#include "voxweld/error.hpp"
#include "voxweld/scan.hpp"
#include "voxweld/volume.hpp"

namespace voxweld::python {
namespace {

using std::filesystem::path;
using Camera = std::array<double, 4>;

Camera to_camera(const Intrinsics& k) { return {k.fx, k.fy, k.cx, k.cy}; }

nb::object to_camera(const std::optional<Intrinsics>& k) {
  return k ? nb::cast(to_camera(*k)) : nb::none();
}

nb::tuple extract_mesh(const Volume& volume, double min_weight, std::size_t min_component,
                       int gpu) {
  const Mesh mesh = without_gil([&] {
    return volume.extract_mesh({min_weight, min_component, memory_on(gpu)});
  });
  return export_mesh(mesh, gpu);
}

nb::tuple raycast(const Volume& volume, const Intrinsics& intrinsics, int width, int height,
                  const Pose& camera_to_world, int gpu) {
  const Rendering view = without_gil(
      [&] { return volume.raycast(intrinsics, width, height, camera_to_world, memory_on(gpu)); });
  const auto rows = static_cast<std::size_t>(height);
  const auto columns = static_cast<std::size_t>(width);
  return nb::make_tuple(export_array<float>(view.depth, {rows, columns}, gpu),
                        export_array<float>(view.normals, {rows, columns, 3}, gpu),
                        view.colors.empty()
                            ? nb::none()
                            : export_array<std::uint8_t>(view.colors, {rows, columns, 3}, gpu));
}

using Blocks = std::vector<std::array<std::int32_t, 3>>;
constexpr std::size_t kSide = kBlockSide;

nb::tuple export_blocks(Blocks&& blocks, std::vector<Voxel>&& voxels) {
  const std::size_t count = blocks.size();
  return nb::make_tuple(
      export_array<std::int32_t>(Array(std::move(blocks)), {count, 3}),
      export_array<std::int32_t>(Array(std::move(voxels)), {count, kSide, kSide, kSide, 2}));
}

nb::tuple export_voxels(const Volume& volume) {
  Voxels map = without_gil([&] { return volume.export_voxels(); });
  const std::size_t blocks = map.blocks.size();
  return nb::make_tuple(
      export_blocks(std::move(map.blocks), std::move(map.voxels)),
      export_blocks(std::move(map.free_space.blocks), std::move(map.free_space.cells)),
      map.colors.empty() ? nb::none()
                         : export_array<std::uint16_t>(Array(std::move(map.colors)),
                                                       {blocks, kSide, kSide, kSide, 4}),
      map.viewpoints, map.world, map.removable);
}

Pose import_voxels(Volume& volume, double voxel_size, double truncation, const Dense& blocks,
                   const Dense& voxels, const Dense& colors, const std::vector<Pose>& viewpoints,
                   std::uint64_t world, const std::vector<std::uint64_t>& removable,
                   double cell_size, const Dense& cell_blocks, const Dense& cells,
                   const std::array<double, 3>& origin) {
  return volume.import_voxels(
      {voxel_size,
       truncation,
       to_vector<Blocks::value_type>(blocks),
       to_vector<Voxel>(voxels),
       to_vector<VoxelColor>(colors),
       viewpoints,
       world,
       removable,
       {cell_size, to_vector<Blocks::value_type>(cell_blocks), to_vector<Voxel>(cells)},
       origin});
}

std::vector<PosedFrame> posed(const std::vector<const HeldFrame*>& frames) {
  std::vector<PosedFrame> all;
  all.reserve(frames.size());
  for (const HeldFrame* held : frames) all.push_back(held->posed());
  return all;
}

void bind_volume(nb::module_& module) {
  nb::class_<VolumeOptions>(module, "VolumeOptions")
      .def(nb::init<>())
      .def_rw("voxel_size", &VolumeOptions::voxel_size)
      .def_rw("truncation", &VolumeOptions::truncation)
      .def_rw("min_depth", &VolumeOptions::min_depth)
      .def_rw("max_depth", &VolumeOptions::max_depth)
      .def_rw("device", &VolumeOptions::device)
      .def_rw("threads", &VolumeOptions::threads)
      .def_rw("max_memory", &VolumeOptions::max_memory)
      .def_rw("same_world", &VolumeOptions::same_world)
      .def_rw("free_space", &VolumeOptions::free_space)
      .def_rw("origin", &VolumeOptions::origin);

  nb::class_<Volume> volume_class(module, "Volume");
  bind_planning(module, volume_class);
  volume_class.def(nb::init<const VolumeOptions&>(), Unlocked())
      .def("options", &Volume::options)
      .def("device_note", &Volume::device_note)
      .def("block_count", &Volume::block_count, Unlocked())
      .def("memory_bytes", &Volume::memory_bytes, Unlocked())
      .def("integrate",
           [](Volume& volume, const std::vector<const HeldFrame*>& frames, bool carve) {
             const FusionResult result = integrate(volume, posed(frames), carve);
             return std::pair(result.readings, result.dropped);
           })
      .def(
          "remove",
          [](Volume& volume, const std::vector<const HeldFrame*>& frames) {
            const FusionResult result = volume.remove(posed(frames));
            return std::pair(result.readings, result.dropped);
          },
          Unlocked())
      .def("raycast", raycast)
      .def("extract_mesh", extract_mesh)
      .def("export_voxels", export_voxels)
      .def("import_voxels", import_voxels, Unlocked())
      .def("merge", &Volume::merge, Unlocked())
      .def("save", &Volume::save, Unlocked())
      .def_static("load", &Volume::load, Unlocked())
      .def("to_bytes",
           [](const Volume& volume) {
             std::ostringstream stream;
             without_gil([&] { io::write_map(stream, volume.export_voxels()); });
             return nb::bytes(stream.view().data(), stream.view().size());
           })
      .def_static("from_bytes", [](const nb::bytes& map, const VolumeOptions& options) {
        std::istringstream stream(std::string(map.c_str(), map.size()));
        constexpr const char* kSource = "in the pickle";
        return without_gil(
            [&] { return io::volume_from(io::read_map(stream, kSource), kSource, options); });
      });

  module.def(
      "save_mesh",
      [](const path& file, const Dense& vertices, const Dense& triangles, const Dense& normals,
         const Dense& colors) {
        Mesh{to_vector<Point>(vertices), to_vector<Point>(normals), to_vector<Color>(colors),
             to_vector<Triangle>(triangles)}
            .save(file);
      },
      Unlocked());
  module.def(
      "save_cloud",
      [](const path& file, const Dense& points, const Dense& normals, const Dense& colors) {
        PointCloud{to_vector<Point>(points), to_vector<Point>(normals), to_vector<Color>(colors)}
            .save(file);
      },
      Unlocked());
}

/// The reader's images are dense, and never of float64 or bool.
nb::object export_image(const ImageView& image, const std::shared_ptr<const void>& pixels) {
  if (image.empty()) return nb::none();
  const auto rows = static_cast<std::size_t>(image.height);
  const auto columns = static_cast<std::size_t>(image.width);
  auto* first = static_cast<char*>(const_cast<void*>(image.data));
  const Array<char> held(std::shared_ptr<char>(pixels, first), 0, Memory::host);
  if (image.type == PixelType::uint16) return export_array<std::uint16_t>(held, {rows, columns});
  if (image.type == PixelType::float32) return export_array<float>(held, {rows, columns});
  if (image.channels == 1) return export_array<std::uint8_t>(held, {rows, columns});
  return export_array<std::uint8_t>(held,
                                    {rows, columns, static_cast<std::size_t>(image.channels)});
}

nb::tuple describe(const Scan& scan) {
  const ScanInfo& info = scan.info();
  nb::list warnings;
  for (const Message& warning : scan.warnings()) warnings.append(text(warning));
  return nb::make_tuple(info.layout, info.total_frames, info.selected_frames, info.posed_frames,
                        info.width, info.height, to_camera(info.intrinsics), info.depth_scale,
                        info.median_depth, info.color_width > 0, info.has_poses(), warnings,
                        scan_io::to_text(info.pose_convention), info.disagreement,
                        info.corrections);
}

nb::object next_frame(Scan& scan) {
  const std::optional<ScanFrame> next = without_gil([&] { return scan.next(); });
  if (!next) return nb::none();
  const Frame& frame = next->frame;
  return nb::make_tuple(export_image(frame.depth, next->pixels), frame.depth_scale,
                        to_camera(frame.intrinsics), export_image(frame.color, next->pixels),
                        to_camera(frame.color_intrinsics), Pose(frame.depth_to_color),
                        export_image(frame.weight, next->pixels), next->camera_to_world,
                        next->position, next->timestamp, text(next->name));
}

void bind_scan(nb::module_& module) {
  nb::enum_<PoseUse>(module, "PoseUse")
      .value("automatic", PoseUse::automatic)
      .value("required", PoseUse::required)
      .value("optional", PoseUse::optional);

  nb::class_<ScanOptions>(module, "ScanOptions")
      .def(nb::init<>())
      .def_rw("depth_scale", &ScanOptions::depth_scale)
      .def_rw("poses_file", &ScanOptions::poses_file)
      .def_rw("poses", &ScanOptions::poses)
      .def_rw("color", &ScanOptions::color)
      .def_rw("masks", &ScanOptions::masks)
      .def_rw("check", &ScanOptions::check)
      .def_rw("strict", &ScanOptions::strict)
      .def_rw("threads", &ScanOptions::threads)
      .def_rw("intrinsics", &ScanOptions::intrinsics)
      .def_rw("intrinsics_file", &ScanOptions::intrinsics_file)
      .def_rw("align_depth", &ScanOptions::align_depth)
      .def("set_files",
           [](ScanOptions& options, const std::array<std::filesystem::path, 4>& names) {
             options.depth_files = names[0];
             options.color_files = names[1];
             options.confidence_files = names[2];
             options.mask_files = names[3];
           })
      .def("set_pose_convention",
           [](ScanOptions& options, const std::string& words) {
             options.pose_convention = scan_io::parse_pose_convention(words);
           })
      .def(
          "set_frames",
          [](ScanOptions& options, std::size_t start, std::optional<std::size_t> stop,
             std::size_t step) {
            options.frames = {start, stop, step};
          },
          nb::arg(), nb::arg().none(), nb::arg());

  module.def("set_helper_command", [](const std::vector<std::filesystem::path>& words) {
    io::set_helper_command({words.begin(), words.end()});
  });

  // The package gives each of these to one generator, so one thread uses it at a time.
  nb::class_<Scan>(module, "Scan")
      .def_static("open", &open_scan, Unlocked())
      .def("info", describe)
      .def("next", next_frame)
      .def("problems", [](const Scan& scan, std::size_t first) {
        nb::list problems;
        for (std::size_t i = first; i < scan.problems().size(); ++i) {
          problems.append(fields_of(scan.problems()[i]));
        }
        return problems;
      });
}

/// A forked child would wait for ever for its parent's OpenMP threads, unless they are gone first.
void bind_release_threads(nb::module_& module) {
  // Looked up, since a runtime that another package has loaded may predate it. And looked up now,
  // since one that is loaded later is not ours.
  using Pause = int (*)(omp_pause_resource_t);
  const auto pause = reinterpret_cast<Pause>(dlsym(RTLD_DEFAULT, "omp_pause_resource_all"));
  module.def("release_threads", [pause] {
    if (pause != nullptr) pause(omp_pause_soft);
  });
}

void bind(nb::module_& module) {
  // Arrays that other libraries hold at exit are no leak of ours.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  make_forks_safe();

  module.attr("VERSION") = version();
  module.attr("BLOCK_SIDE") = kBlockSide;
  module.attr("DISTANCE_STEPS") = kDistanceSteps;
  module.attr("FUSION_CARVES") = FusionOptions().carve;
  module.attr("MIN_WEIGHT") = MeshOptions().min_weight;
  module.attr("MIN_COMPONENT") = MeshOptions().min_component;

  nb::class_<Pose>(module, "Pose").def("matrix", &Pose::matrix);
  nb::class_<Intrinsics>(module, "Intrinsics").def(nb::init<>());
  module.def("to_pose",
             [](const char* name, nb::handle matrix) { return Matrix(name, matrix).pose(); });
  module.def("to_intrinsics",
             [](const char* name, nb::handle matrix) { return Matrix(name, matrix).intrinsics(); });

  nb::class_<HeldFrame>(module, "Frame")
      .def(nb::init<const nb::dict&, const char*, nb::handle, std::uintptr_t>(), nb::arg(),
           nb::arg(), nb::arg().none(), nb::arg());

  bind_volume(module);
  bind_tracking(module);
  bind_model(module);
  bind_scan(module);
  bind_check(module);
  bind_job(module);
  bind_release_threads(module);

  module.def("devices", [] {
    nb::dict found;
    for (const Device& device : without_gil(devices)) {
      found[device.name.c_str()] = device.description;
    }
    return found;
  });
  module.def("run_command", [](const std::vector<nb::bytes>& arguments) {
    std::vector<const char*> argv;
    argv.reserve(arguments.size());
    for (const nb::bytes& argument : arguments) argv.push_back(argument.c_str());
    const nb::gil_scoped_release unlocked;
    return cli::run(static_cast<int>(argv.size()), argv.data());
  });
}

}  // namespace
}  // namespace voxweld::python

NB_MODULE(_core, module) { voxweld::python::bind(module); }
