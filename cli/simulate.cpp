#include "simulate/simulate.hpp"

#include <fmt/format.h>

#include <atomic>
#include <exception>
#include <span>

#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "cli/subcommands.hpp"
#include "io/output/image_file.hpp"
#include "io/output/whole_file.hpp"
#include "voxweld/error.hpp"

// Writes the layout of 7-Scenes and 3DMatch.
namespace voxweld::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kFramesPerTurn = SimulateArguments::kFramesPerTurn;
constexpr double kMillimetres = 1000;
constexpr const char* kIntrinsicsFile = "camera-intrinsics.txt";

void write_matrix(const fs::path& file, std::span<const double> numbers, std::size_t columns) {
  std::string text;
  for (std::size_t first = 0; first < numbers.size(); first += columns) {
    text += fmt::format("{}\n", fmt::join(numbers.subspan(first, columns), " "));
  }
  io::write_whole_file(file, text);
}

void write_frame(const fs::path& folder, int number, const simulate::Images& images,
                 const Pose& camera_to_world) {
  const auto file = [&](const char* ending) {
    return folder / fmt::format("frame-{:06}.{}", number, ending);
  };
  const simulate::Camera& camera = images.sensor.camera;
  io::write_grey16_png(file("depth.png"), images.raw_depth, camera.width, camera.height);
  io::write_rgb_png(file("color.png"), images.color, camera.width, camera.height);
  write_matrix(file("pose.txt"), camera_to_world.matrix(), 4);
}

void write_scan(const SimulateArguments& arguments) {
  const simulate::Scene scene = simulate::furnished_room(arguments.seed);
  const simulate::Sensor sensor{
      .camera = simulate::kinect_camera(arguments.width, arguments.height),
      .depth_scale = kMillimetres,
      .noise = arguments.noise};
  const std::vector<Pose> path = simulate::walk_round(
      arguments.frames, 360.0 * (arguments.frames - 1) / (kFramesPerTurn - 1), arguments.seed);
  const Intrinsics& k = sensor.camera.intrinsics;
  write_matrix(arguments.folder / kIntrinsicsFile,
               std::array<double, 9>{k.fx, 0, k.cx, 0, k.fy, k.cy, 0, 0, 1}, 3);

  ProgressBar progress(path.size());
  std::size_t done = 0;
  // An exception must not leave a parallel loop.
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < arguments.frames; ++i) {
    if (failed) continue;
    try {
      if (interrupted()) throw Error("interrupted, so no scan was written");
      write_frame(arguments.folder, i, render(scene, sensor, path[i], arguments.seed << 32 | i),
                  path[i]);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
#pragma omp critical
    progress.show(++done);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void write_simulated_scan(const SimulateArguments& arguments) {
  const fs::path& folder = arguments.folder;
  std::error_code error;
  const bool created = fs::create_directories(folder, error);
  if (error || !fs::is_empty(folder)) {
    throw Error(fmt::format("cannot write a scan in {}: {}", folder.string(),
                            error ? error.message() : "the folder is not empty"));
  }
  const InterruptGuard interrupt_guard;
  try {
    write_scan(arguments);
  } catch (...) {
    // Leaves no part of a scan.
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const std::string name = entry.path().filename().string();
      if (name.starts_with("frame-") || name == kIntrinsicsFile) fs::remove(entry, error);
    }
    if (created) fs::remove(folder, error);
    throw;
  }
  print_row("Scan",
            fmt::format("{}, {} of {}x{}", folder.string(), counted(arguments.frames, "frame"),
                        arguments.width, arguments.height));
}

}  // namespace voxweld::cli
