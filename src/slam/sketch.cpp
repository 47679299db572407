#include "slam/sketch.hpp"

#include <algorithm>

#include "frame/ingest.hpp"

namespace voxweld::slam {
namespace {

constexpr std::size_t kMostFrames = 96;
constexpr int kLongestSide = 160;
constexpr double kVoxelFactor = 3;

}  // namespace

void Sketch::add(const CheckedFrame& frame) {
  const std::size_t number = count_++;
  if (number % stride_ != 0) return;
  const ImageView& depth = frame.depth;
  const int step = std::min(
      {ceil_div(std::max(depth.width, depth.height), kLongestSide), depth.width, depth.height});
  const auto shrunk = [step](float pixels) { return static_cast<double>(pixels) / step; };
  const Pinhole& camera = frame.camera;
  SmallFrame small{
      number,
      depth.width / step,
      {shrunk(camera.fx), shrunk(camera.fy), shrunk(camera.cx - 0.5F), shrunk(camera.cy - 0.5F)},
      {}};
  small.depth.reserve(static_cast<std::size_t>(small.width) * (depth.height / step));
  for (int y = 0; y + step <= depth.height; y += step) {
    for (int x = 0; x + step <= depth.width; x += step) {
      const float raw = read_element(depth, x, y);
      const float metres = raw / frame.units_per_metre;
      const bool is_kept =
          raw != 65535 && metres >= frame.min_depth &&
          metres <= std::max(frame.max_depth, frame.max_smooth_depth) &&
          (frame.weight.empty() || read_fraction(frame.weight, x, y, 0, kFullWeight) > 0);
      small.depth.push_back(is_kept ? metres : 0);
    }
  }
  frames_.push_back(std::move(small));
  if (frames_.size() <= kMostFrames) return;
  stride_ *= 2;
  std::erase_if(frames_, [&](const SmallFrame& kept) { return kept.number % stride_ != 0; });
}

Volume Sketch::fuse(const Path& path, const VolumeOptions& options) const {
  Volume volume({.voxel_size = std::min(kVoxelFactor * options.voxel_size, 1e6),
                 .max_depth = kit::numeric_limits<double>::infinity(),
                 .device = "cpu",
                 .threads = options.threads,
                 .initial_blocks = 2048});
  std::vector<PosedFrame> posed;
  for (const auto& [number, width, intrinsics, depth] : frames_) {
    const std::optional<Pose>& pose = path.frames[number].camera_to_world;
    if (!pose || path.segments[number] > 0) continue;
    posed.push_back({{.depth = {depth.data(), width, static_cast<int>(depth.size()) / width},
                      .intrinsics = intrinsics,
                      .cropped = true},
                     *pose});
  }
  volume.integrate(posed);
  return volume;
}

}  // namespace voxweld::slam
