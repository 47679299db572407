// Scans that jump: a stretch of one scan, perhaps a stretch of another place, then a later or
// earlier stretch of the first. Half of them hide the jump, by having no gap in time.
#include <functional>
#include <map>
#include <random>

#include "measure.hpp"
#include "simulate/simulate.hpp"
#include "slam/two_pass.hpp"
#include "voxweld/scan.hpp"
#include "voxweld/scanner.hpp"

namespace voxweld::bench {
namespace {

constexpr int kCases = 420;
constexpr double kWrongMetres = 0.2;
constexpr double kWrongDegrees = 10;
constexpr int kLastFrames = 40;
constexpr int kForeignFrames = 12;

struct HeldFrame {
  PosedFrame posed;
  std::shared_ptr<const void> pixels;
};

/// A real scan, or a simulated one that is rendered on demand.
struct Source {
  std::string name;
  int length;
  double voxel_size;
  std::function<HeldFrame(int)> frame;
};

Source real_scan(const std::filesystem::path& folder) {
  const auto frames = std::make_shared<std::vector<HeldFrame>>();
  Scan scan = open_scan(folder, {.poses = PoseUse::required});
  while (const auto next = scan.next()) {
    frames->push_back({{next->frame, *next->camera_to_world}, next->pixels});
  }
  return {folder.filename().string(), static_cast<int>(frames->size()), 0.01,
          [frames](int i) { return frames->at(i); }};
}

Source simulated_scan(int seed, bool color) {
  constexpr int kFrames = 180;
  // Without colour, nothing at all tells a symmetric room's halves apart.
  const bool symmetric = color && seed % 5 == 0;
  const bool stereo = seed % 7 < 2;
  const auto scene = symmetric ? simulate::symmetric_room(seed) : simulate::furnished_room(seed);
  const auto path =
      seed % 11 < 5 ? simulate::pan(kFrames, 400, seed) : simulate::walk_round(kFrames, 400, seed);
  const simulate::Sensor sensor{.camera = simulate::kinect_camera(320, 240),
                                .depth_scale = 1000,
                                .noise = true,
                                .stereo = stereo,
                                .color = color};
  return {fmt::format("room {}{}{}", seed, symmetric ? " symmetric" : "", stereo ? " stereo" : ""),
          kFrames, 0.02, [=](int i) {
            const auto images =
                std::make_shared<simulate::Images>(render(scene, sensor, path[i], i));
            return HeldFrame{{images->frame(), path[i]}, images};
          }};
}

/// Whether half of what the frame shows lies on a map that was made at the reference poses.
bool shows_mapped_place(const Volume& reference, const PosedFrame& posed) {
  constexpr int kStep = 16;
  const Frame& frame = posed.frame;
  const Intrinsics& k = frame.intrinsics;
  std::vector<Point> points;
  for (int y = kStep / 2; y < frame.depth.height; y += kStep) {
    for (int x = kStep / 2; x < frame.depth.width; x += kStep) {
      const int raw =
          static_cast<const std::uint16_t*>(frame.depth.data)[y * frame.depth.width + x];
      const double z = raw / *frame.depth_scale;
      if (raw == 0 || raw == 65535) continue;
      const auto [u, v, w] =
          posed.camera_to_world * std::array{(x - k.cx) / k.fx * z, (y - k.cy) / k.fy * z, z};
      points.push_back({static_cast<float>(u), static_cast<float>(v), static_cast<float>(w)});
    }
  }
  const FieldSamples samples = reference.query(points);
  const auto near =
      std::ranges::count_if(samples.distances.host(), [](float d) { return std::abs(d) < 0.08F; });
  return 2 * near > std::ssize(points);
}

struct Totals {
  int wrong = 0;
  /// Those among them in a scan that had gone wrong before its first jump.
  int wrong_after_drift = 0;
  int mapped = 0;
  int found = 0;
  /// With loop closure: all frames, those in any segment, and those that are wrong in theirs.
  int frames = 0;
  int kept = 0;
  int mixed_in = 0;
  /// By what became of the frame.
  std::map<std::string, std::vector<double>> times;
};

struct Truth {
  const Source* source;
  Pose pose;
};

bool is_near(const Pose& pose, const Pose& truth) {
  const PoseError error(pose, truth);
  return error.metres <= kWrongMetres && error.degrees <= kWrongDegrees;
}

/// Judges each frame against the first of its segment, and returns how many are wrong.
int judge_segments(const slam::Path& path, const std::vector<Truth>& truths, Totals& totals) {
  std::map<std::size_t, Truth> origins;
  int wrong = 0;
  for (std::size_t i = 0; i < truths.size(); ++i) {
    ++totals.frames;
    const std::optional<Pose>& pose = path.frames[i].camera_to_world;
    if (!pose) continue;
    ++totals.kept;
    const Truth& origin = origins.try_emplace(path.segments[i], truths[i]).first->second;
    wrong +=
        origin.source == truths[i].source && is_near(origin.pose * *pose, truths[i].pose) ? 0 : 1;
  }
  totals.mixed_in += wrong;
  return wrong;
}

void run_case(int seed, const std::vector<Source>& real, VolumeOptions options, Totals& totals) {
  std::mt19937 random(seed);
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  const bool color = seed % 3 != 0;
  const bool is_real = below(2) == 0;
  const int which = below(static_cast<int>(real.size()));
  const Source scan = is_real ? real[which] : simulated_scan(seed, color);
  const Source other = is_real ? simulated_scan(seed, color) : simulated_scan(seed + 1000, color);
  const bool spliced = below(3) == 0;
  const bool shows_gaps = below(2) == 0;
  const int first_count = std::min(30 + below(50), scan.length - 1);
  const int first = below(scan.length - first_count);
  const int last = below(scan.length - kLastFrames);

  options.voxel_size = scan.voxel_size;
  Volume volume(options);
  Scanner scanner(volume);
  TwoPass passes(volume);
  std::vector<Truth> truths;
  Volume reference(
      {.voxel_size = 0.04, .device = "cpu", .threads = options.threads, .initial_blocks = 2048});
  std::optional<Pose> reference_from_map;
  /// Where the map began, or began anew.
  const Source* home = nullptr;
  double clock = 0;
  bool has_drifted = false;
  int wrong = 0;
  int mapped = 0;
  int found = 0;
  const auto play = [&](const Source& source, int from, int count, bool after_jump) {
    clock += shows_gaps ? 100 : 0;
    for (int i = from; i < from + count; ++i) {
      HeldFrame held = source.frame(i);
      Frame& frame = held.posed.frame;
      const Pose& truth = held.posed.camera_to_world;
      if (!color) frame.color = {};
      frame.timestamp = ++clock;
      TrackResult result;
      const double time = time_ms(options, [&] { result = scanner.track(frame); });
      passes.track(frame, held.pixels, std::nullopt);
      truths.push_back({&source, truth});
      const auto& pose = result.camera_to_world;
      totals.times[pose ? "fused" : "lost"].push_back(time);
      if (result.status == TrackStatus::started) {
        home = &source;
        reference_from_map = truth * pose->inverse();
        reference = Volume(reference.options());
      }
      const bool right = pose && &source == home && is_near(*reference_from_map * *pose, truth);
      wrong += pose && !right ? 1 : 0;
      // Drift along a bare wall is told apart from a wrong place after a jump.
      has_drifted |= pose && !right && !after_jump;
      totals.wrong_after_drift += pose && !right && has_drifted ? 1 : 0;
      if (&source != home) continue;
      if (after_jump && shows_mapped_place(reference, held.posed)) {
        ++mapped;
        found += right ? 1 : 0;
      }
      frame.color = {};
      if (!after_jump && pose && i % 3 == 0) reference.integrate(frame, truth);
    }
  };
  play(scan, first, first_count, false);
  if (spliced) play(other, below(other.length - kForeignFrames), kForeignFrames, true);
  play(scan, last, kLastFrames, true);

  totals.wrong += wrong;
  totals.mapped += mapped;
  totals.found += found;
  const int mixed_in = judge_segments(passes.close_loops(), truths, totals);
  if (wrong + mixed_in == 0 && 4 * found >= 3 * mapped) return;
  fmt::print(stderr,
             "case {}: {}{}{}{}, frames {} to {}, then from {}: {} wrong{}, {} of {} found, {} "
             "wrong with loop closure\n",
             seed, scan.name, color ? "" : ", no colour", spliced ? ", spliced" : "",
             shows_gaps ? ", gaps" : "", first, first + first_count - 1, last, wrong,
             has_drifted ? " from before the jump" : "", found, mapped, mixed_in);
}

}  // namespace

void measure_cuts(const std::filesystem::path& data, const VolumeOptions& options, int first,
                  int step) {
  std::vector<Source> real;
  for (const char* name : {"7scenes-kitchen", "rgbd_dataset_freiburg1_xyz",
                           "rgbd_dataset_freiburg1_rpy", "hololens", "icl-nuim-kt2"}) {
    if (std::filesystem::exists(data / name)) real.push_back(real_scan(data / name));
  }
  if (real.empty()) throw Error(fmt::format("{} holds none of the real scans", data.string()));
  Totals totals;
  int cases = 0;
  for (int seed = first; seed < kCases; seed += step, ++cases)
    run_case(seed, real, options, totals);
  report("cuts/cases", cases);
  report("cuts/wrong_frames", totals.wrong);
  report("cuts/wrong_after_drift", totals.wrong_after_drift);
  report("cuts/mapped_frames", totals.mapped);
  report("cuts/found_share", static_cast<double>(totals.found) / totals.mapped);
  report("cuts/two_pass/kept_share", static_cast<double>(totals.kept) / totals.frames);
  report("cuts/two_pass/wrong_frames", totals.mixed_in);
  for (const auto& [kind, times] : totals.times) {
    report("cuts/" + kind + "_ms", mean(times));
  }
}

}  // namespace voxweld::bench
