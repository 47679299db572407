#include "simulate/write_scan.hpp"

#include <fmt/format.h>

#include <atomic>
#include <exception>
#include <span>
#include <stdexcept>
#include <tuple>

#include "io/output/image_file.hpp"
#include "io/output/whole_file.hpp"
#include "simulate/simulate.hpp"
#include "voxweld/error.hpp"

// Writes the layout of 7-Scenes and 3DMatch.
namespace voxweld::simulate {
namespace {

namespace fs = std::filesystem;

constexpr int kFramesPerTurn = 240;
constexpr int kFlatColumns = 2;
constexpr double kRingLength = 60;
constexpr double kRingStep = 0.06;
// The longer walks go on a little, to close their loops.
constexpr int kLoopFrames = 100;
constexpr double kDriftingBias = 0.01;
constexpr double kMillimetres = 1000;
constexpr const char* kIntrinsicsFile = "camera-intrinsics.txt";

void write_matrix(const fs::path& file, std::span<const double> numbers, std::size_t columns) {
  std::string text;
  for (std::size_t first = 0; first < numbers.size(); first += columns) {
    text += fmt::format("{}\n", fmt::join(numbers.subspan(first, columns), " "));
  }
  io::write_whole_file(file, text);
}

void write_frame(const fs::path& folder, int number, const Images& images,
                 const Pose& camera_to_world) {
  const auto file = [&](const char* ending) {
    return folder / fmt::format("frame-{:06}.{}", number, ending);
  };
  const Camera& camera = images.sensor.camera;
  io::write_grey16_png(file("depth.png"), images.raw_depth, camera.width, camera.height);
  io::write_rgb_png(file("color.png"), images.color, camera.width, camera.height);
  write_matrix(file("pose.txt"), camera_to_world.matrix(), 4);
}

std::pair<Scene, std::vector<Pose>> scene_and_path(const RoomScan& options) {
  const int frames = options.frame_count();
  const std::uint64_t seed = options.seed;
  if (options.walk == Walk::flat)
    return {flat(kFlatColumns, seed), walk_flat(kFlatColumns, frames, seed)};
  if (options.walk == Walk::ring)
    return {corridor_ring(kRingLength, seed), walk_ring(kRingLength, kRingStep, frames, seed)};
  if (options.walk == Walk::object)
    return {pawn_on_table(), orbit({0, -0.1, 0}, 0.55, frames, 360.0 * frames / kFramesPerTurn)};
  return {furnished_room(seed),
          walk_round(frames, 360.0 * (frames - 1) / (kFramesPerTurn - 1), seed)};
}

void write_files(const RoomScan& options, const Progress& progress) {
  Scene scene;
  std::vector<Pose> path;
  std::tie(scene, path) = scene_and_path(options);
  const bool is_one_turn = options.walk == Walk::room || options.walk == Walk::object;
  scene.is_lifelike = is_one_turn;
  const Sensor sensor{.camera = kinect_camera(options.width, options.height),
                      .depth_scale = kMillimetres,
                      .noise = options.noise,
                      .bias = options.noise && !is_one_turn ? kDriftingBias : 0};
  const Intrinsics& k = sensor.camera.intrinsics;
  write_matrix(options.folder / kIntrinsicsFile,
               std::array<double, 9>{k.fx, 0, k.cx, 0, k.fy, k.cy, 0, 0, 1}, 3);

  std::size_t done = 0;
  // An exception must not leave a parallel loop.
  std::atomic<bool> failed = false;
  std::atomic<bool> stopped = false;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < options.frame_count(); ++i) {
    if (failed) continue;
    try {
      if (stopped) throw Error("interrupted, so no scan was written");
      write_frame(options.folder, i, render(scene, sensor, path[i], options.seed << 32 | i),
                  path[i]);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
#pragma omp critical
    if (!progress(++done)) stopped = true;
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

Walk parse_walk(std::string_view name) {
  if (name == "room") return Walk::room;
  if (name == "object") return Walk::object;
  if (name == "flat") return Walk::flat;
  if (name == "ring") return Walk::ring;
  throw std::invalid_argument(fmt::format("'{}' is not room, object, flat or ring", name));
}

int RoomScan::frame_count() const {
  if (frames) return *frames;
  if (walk == Walk::room || walk == Walk::object) return kFramesPerTurn;
  return kLoopFrames + (walk == Walk::flat ? 2 * kFlatColumns * kFramesPerRoom
                                           : static_cast<int>(kRingLength / kRingStep));
}

void write_room_scan(const RoomScan& options, const Progress& progress) {
  const fs::path& folder = options.folder;
  std::error_code error;
  const bool created = fs::create_directories(folder, error);
  if (error || !fs::is_empty(folder)) {
    throw Error(fmt::format("cannot write a scan in {}: {}", folder.string(),
                            error ? error.message() : "the folder is not empty"));
  }
  try {
    write_files(options, progress);
  } catch (...) {
    // Leaves no part of a scan.
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const std::string name = entry.path().filename().string();
      if (name.starts_with("frame-") || name == kIntrinsicsFile) fs::remove(entry, error);
    }
    if (created) fs::remove(folder, error);
    throw;
  }
}

}  // namespace voxweld::simulate
