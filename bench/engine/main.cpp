#include <exception>

#include "measure.hpp"

int main(int argc, char** argv) try {
  using namespace voxweld;
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string what = words.size() >= 3 ? words[2] : "";
  const auto options = [&] {
    return VolumeOptions{.device = words[0], .threads = std::stoi(words[1])};
  };
  if (what == "scan" && words.size() == 5) {
    bench::measure_real_scan(words[3], options(), std::stoi(words[4]));
  } else if (what == "scale") {
    bench::measure_scale(options());
  } else if (what == "rooms" && words.size() == 4) {
    VolumeOptions fine = options();
    fine.voxel_size = std::stod(words[3]);
    bench::measure_hundred_rooms(fine);
  } else if (what == "passers-by" && words.size() == 4) {
    bench::measure_passers_by(options(), std::stoi(words[3]));
  } else if (what == "cuts" && words.size() == 6) {
    bench::measure_cuts(words[3], options(), std::stoi(words[4]), std::stoi(words[5]));
  } else if (what == "loops" && words.size() == 5) {
    bench::measure_loops(options(), std::stoi(words[3]), std::stoi(words[4]));
  } else if (what == "loops" && words.size() == 4) {
    bench::measure_loops(options(), words[3]);
  } else if (what == "live" && words.size() == 5) {
    bench::measure_live(words[3], options(), std::stod(words[4]));
  } else if (what == "long" && words.size() == 5) {
    bench::measure_long_scan(options(), std::stoi(words[3]), std::stoi(words[4]));
  } else if (what == "visits" && words.size() == 5) {
    bench::measure_visits(options(), std::stoi(words[3]), std::stoi(words[4]));
  } else if (what == "model" && words.size() == 4) {
    bench::measure_model(options(), std::stoi(words[3]));
  } else if (what == "robot" && words.size() == 4) {
    bench::measure_robot_frames(words[3], options());
  } else if (what == "lidar" && words.size() == 4) {
    bench::measure_lidar(words[3], options());
  } else if (what == "free" && words.size() == 4) {
    bench::measure_free_space(options(), std::stoi(words[3]));
  } else if (what == "rolling" && words.size() == 5) {
    bench::measure_rolling_map(words[3], options(), std::max(std::stoi(words[4]), 50));
  } else if (what == "corridor") {
    bench::measure_corridor(options());
  } else if (what == "splat" && bench::on_gpu(options())) {
    bench::measure_splat_scene(options());
  } else {
    std::fputs(
        "usage: voxweld_bench DEVICE THREADS (scan FOLDER RUNS | scale | rooms VOXEL | corridor | "
        "passers-by STEP | cuts DATA FIRST STEP | loops FIRST_SEED SEEDS | loops FOLDER | "
        "live FOLDER|flat HERTZ | long FRAMES COLUMNS | visits FIRST_SEED SEEDS | model ROOMS | "
        "robot FOLDER | lidar FOLDER | free SEEDS | rolling FOLDER FRAMES | splat)\n",
        stderr);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "voxweld_bench: %s\n", error.what());
  return 1;
}
