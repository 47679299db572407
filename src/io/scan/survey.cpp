#include "io/scan/survey.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>

#include "io/scan/archives/archive.hpp"
#include "io/scan/check/warp.hpp"
#include "io/scan/survey_poses.hpp"

namespace voxweld::scan_io {
namespace {

// So that a scan with no good frame fails quickly, however long it is.
constexpr std::size_t kMostFramesProbed = 200;

int default_threads() {
  // Beyond this no consumer keeps up, and threads only cost memory.
  constexpr int kMost = 32;
  // Unlike std::thread's count, this one heeds the process's affinity.
  const int cores = omp_get_num_procs();
  // All wait for the consumer, so it must not wait for a core.
  return std::min(cores - cores / 8, kMost);
}

// Likely median depths, in metres. No depth camera sees outside the first two, the Kinect of the
// layouts at 5000 units a metre sees nothing nearer than the third, and depth beyond the fourth is
// too rough to track.
constexpr double kNearestDepth = 0.05;
constexpr double kFarthestDepth = 100;
constexpr double kNearestKinectDepth = 0.5;
constexpr double kFarthestTrackedDepth = 8;
constexpr std::size_t kDepthsCompared = 4;
constexpr std::size_t kCamerasTried = 8;
// Of the image's width: a field of view of 157 degrees.
constexpr double kShortestFocalLength = 0.1;

// Returns `work()`, and ends the message of any Error with the way out.
template <class Work>
auto with_remedy(const Message& remedy, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(compose("{}; {}", error.message(), remedy));
  }
}

void check_options(const ScanOptions& options) {
  if (options.frames.step == 0) {
    throw InvalidOption(compose("the step of {} must be positive", option::kFrames));
  }
  if (options.intrinsics && !options.intrinsics_file.empty())
    throw InvalidOption(compose("give either {} or a file of them", option::kIntrinsicsWithForm));
  if (options.align_depth && options.poses == PoseUse::optional)
    throw InvalidOption(
        compose("{} needs poses, so it cannot go with {}", option::kAlignDepth, option::kTrack));
  if (options.threads < 0) throw std::invalid_argument("the thread count must not be negative");
  if (options.depth_scale && !(*options.depth_scale > 0 && std::isfinite(*options.depth_scale))) {
    throw InvalidOption(compose("{} must be positive and finite", option::kDepthScale));
  }
}

std::vector<SelectedFrame> select_frames(const FrameRange& range, std::size_t total) {
  const std::size_t stop = std::min(range.stop.value_or(total), total);
  if (range.start >= stop) {
    throw Error(compose("{} selects none of the scan's {} frames", option::kFrames, total));
  }
  std::vector<SelectedFrame> frames((stop - range.start - 1) / range.step + 1);
  for (std::size_t i = 0; i < frames.size(); ++i) frames[i].position = range.start + i * range.step;
  return frames;
}

// Offers `try_frame` the first frames and then some from all over, until it returns true.
// Returns the first Error's message if it never does.
template <class TryFrame>
std::optional<Message> probe(const std::vector<SelectedFrame>& frames, const TryFrame& try_frame) {
  Message first_fault;
  const std::size_t half = kMostFramesProbed / 2;
  for (std::size_t i = 0; i < frames.size(); i += i < half ? 1 : frames.size() / half) {
    try {
      if (try_frame(frames[i].position)) return std::nullopt;
    } catch (const Error& error) {
      if (first_fault.empty()) first_fault = error.message();
    }
  }
  return first_fault;
}

std::size_t read_first_depth(const Survey& survey, Pixels& pixels, Scratch& scratch) {
  const FrameReader& reader = survey.reader;
  std::size_t found = 0;
  const auto fault = probe(survey.frames, [&](std::size_t position) {
    const std::string& path = reader.listing.frames[position].depth;
    with_context(path, [&] {
      reader.read_depth(position, pixels, scratch);
      if (reader.fits_intrinsics && has_suffix(path, ".pcd") && !pixels.fitted_intrinsics) {
        throw Error(
            compose("too few points lie in front of the camera to fit its intrinsics; give {}",
                    option::kIntrinsicsWithForm));
      }
    });
    found = position;
    return true;
  });
  if (fault) throw Error(compose("found no readable depth frame: {}", *fault));
  return found;
}

Camera given_camera(Intrinsics intrinsics, const Listing& listing, Size size) {
  // Its users copy the published fy of -480, which the reader accounts for in the poses.
  if (listing.layout == "ICL-NUIM") intrinsics.fy = std::abs(intrinsics.fy);
  if (!is_valid(intrinsics)) {
    throw InvalidOption(compose("{} must be finite, with positive fx and fy", option::kIntrinsics));
  }
  if (off_centre(intrinsics, size) > 0.495) {
    throw Error(
        compose("{} {} do not fit the {} depth images: cx and cy must lie "
                "inside them, in pixels",
                option::kIntrinsics, to_text(intrinsics), size.text()));
  }
  return {intrinsics, size, option::kIntrinsics};
}

// Where each frame has its own, a damaged one must cost only its frame.
Camera first_camera(const Listing& listing, std::size_t position, Size size, Warnings& warnings) {
  const std::size_t end =
      std::min(position + (listing.camera_varies ? kCamerasTried : 1), listing.frames.size());
  Message first_fault;
  for (; position < end; ++position) {
    try {
      return listing.camera(position, size, warnings);
    } catch (const Error& error) {
      if (first_fault.empty()) first_fault = error.message();
    }
  }
  throw Error(first_fault);
}

void settle_camera(Survey& survey, const ScanOptions& options, std::size_t position,
                   const Pixels& pixels) {
  FrameReader& reader = survey.reader;
  ScanInfo& info = survey.info;
  const Size size = pixels.depth.size();
  if (options.intrinsics) {
    reader.camera = given_camera(*options.intrinsics, reader.listing, size);
    reader.listing.camera_varies = false;
  } else if (pixels.fitted_intrinsics) {
    reader.camera = {*pixels.fitted_intrinsics, size, "a fit to each cloud's points"};
  } else {
    reader.camera = with_remedy(compose("give {}", option::kIntrinsicsWithForm), [&] {
      return first_camera(reader.listing, position, size, survey.warnings);
    });
  }
  info.width = size.width;
  info.height = size.height;
  info.intrinsics = reader.camera.intrinsics;
  info.intrinsics_source = reader.camera.source;
  info.distortion = reader.camera.distortion;
}

void settle_depth_scale(Survey& survey, const ScanOptions& options, const Image& depth) {
  FrameReader& reader = survey.reader;
  reader.depth_type = depth.view().type;
  std::optional<DepthScale> scale;
  if (options.depth_scale) {
    scale = {*options.depth_scale, option::kDepthScale};
  } else if (reader.listing.depth_scale) {
    scale = with_remedy(compose("give {}, in units per metre", option::kDepthScale),
                        [&] { return reader.listing.depth_scale(depth.size()); });
  }
  if (!scale) {
    scale = reader.depth_type == PixelType::uint16
                ? DepthScale{1000, "the default for 16-bit depth", true}
                : DepthScale{1, "the default for float depth", true};
  }
  survey.info.depth_scale = reader.depth_scale = scale->units_per_metre;
  survey.info.depth_scale_source = scale->source;
  survey.depth_scale_is_default = scale->is_default;
  survey.has_metres = !scale->is_arbitrary;
}

// Each maker has its own, such as ARKit's 2, so the highest that a few frames show stands for it.
int full_confidence(const Listing& listing, Scratch& scratch) {
  int highest = 1;
  for (std::size_t i = 0; i < listing.frames.size();
       i += listing.frames.size() / kDepthsCompared + 1) {
    try {
      read_file(listing.frames[i].weight, kMaxImageFileBytes, scratch.file);
      decode_levels(scratch.file, scratch.image);
      const std::span levels(scratch.image.pixels<std::uint8_t>(), scratch.image.size().pixels());
      highest = std::max<int>(highest, std::ranges::max(levels));
    } catch (const Error&) {
      continue;  // The run will name it.
    }
  }
  return highest;
}

// The least, the median and the greatest reading, if there is any.
using Spread = std::optional<std::array<float, 3>>;

Spread spread_of(std::span<const float> depth) {
  std::vector<float> readings;
  for (const float value : depth) {
    if (value > 0 && value != 65535 && std::isfinite(value)) readings.push_back(value);
  }
  if (readings.empty()) return std::nullopt;
  const auto middle = readings.begin() + std::ssize(readings) / 2;
  std::nth_element(readings.begin(), middle, readings.end());
  return std::array{*std::min_element(readings.begin(), middle + 1), *middle,
                    *std::max_element(middle, readings.end())};
}

// Every run waits for this, and counting is several times as fast as selecting.
Spread spread_of(std::span<const std::uint16_t> depth) {
  std::vector<std::uint32_t> up_to(65536);
  for (const std::uint16_t value : depth) ++up_to[value];
  up_to.front() = up_to.back() = 0;
  std::partial_sum(up_to.begin(), up_to.end(), up_to.begin());
  const std::uint32_t count = up_to.back();
  if (count == 0) return std::nullopt;
  const auto ranked = [&](std::uint32_t rank) {
    return static_cast<float>(std::ranges::upper_bound(up_to, rank) - up_to.begin());
  };
  return std::array{ranked(0), ranked(count / 2), ranked(count - 1)};
}

void describe_depth(Survey& survey, const Image& depth) {
  ScanInfo& info = survey.info;
  const std::size_t count = depth.size().pixels();
  const Spread spread = depth.view().type == PixelType::uint16
                            ? spread_of({depth.pixels<std::uint16_t>(), count})
                            : spread_of({depth.pixels<float>(), count});
  if (!spread) {
    survey.warnings.emplace_back("the first depth frame has no readings");
    return;
  }
  const auto [nearest, median, farthest] = *spread;
  info.nearest_depth = nearest / info.depth_scale;
  info.median_depth = median / info.depth_scale;
  info.farthest_depth = farthest / info.depth_scale;
}

// `pixels` holds the first depth frame, with its colour if that is in the same file.
void settle_color(Survey& survey, Pixels& pixels, Scratch& scratch) {
  FrameReader& reader = survey.reader;
  ScanInfo& info = survey.info;
  const auto fault = probe(survey.frames, [&](std::size_t position) {
    if (!reader.listing.frames[position].color.empty()) pixels.color.clear();
    reader.read_color(position, pixels, scratch);
    return !pixels.color.view().empty();
  });
  if (fault) {
    if (!fault->empty())
      survey.warnings.push_back(compose("found no readable colour image: {}", *fault));
    return;
  }
  const Size size = pixels.color.size();
  info.color_width = size.width;
  info.color_height = size.height;
  if (reader.listing.color_camera) {
    reader.color_camera = with_remedy(compose("mend that, or give {}", option::kNoColor), [&] {
      return reader.listing.color_camera(reader.camera, size, survey.warnings);
    });
  }
  if (reader.color_camera) {
    info.color_intrinsics = reader.color_camera->intrinsics;
    info.color_intrinsics_source = reader.color_camera->source;
  }
}

// Depth of another shape shows the same view only if it was stretched, and its focal lengths too.
void require_registered_color(const Survey& survey) {
  const ScanInfo& info = survey.info;
  const Size color{info.color_width, info.color_height};
  const Size view{static_cast<int>(std::min(1e3 * info.width / info.intrinsics.fx, 1e9)),
                  static_cast<int>(std::min(1e3 * info.height / info.intrinsics.fy, 1e9))};
  if (color == Size() || survey.reader.color_camera ||
      same_shape(color, survey.reader.camera.size) || same_shape(color, view)) {
    return;
  }
  throw Error(
      compose("colour ({}) and depth ({}) differ in shape, so they are not registered; save "
              "the colour camera as color_intrinsics.txt, or give {}",
              color.text(), survey.reader.camera.size.text(), option::kNoColor));
}

// Whether the first depth frame and those from all over the scan pass the test of their medians.
template <class Test>
bool all_depths(const Survey& survey, const Test& test) {
  if (!test(survey.info.median_depth)) return false;
  Pixels pixels;
  Scratch scratch;
  const std::size_t count = survey.reader.listing.frames.size();
  for (std::size_t position = 0; position < count; position += count / kDepthsCompared + 1) {
    try {
      const DepthSample sample(survey.reader.read_geometry(position, pixels, scratch));
      if (sample.median_depth > 0 && !test(sample.median_depth)) return false;
    } catch (const Error&) {
      continue;  // The run will name it.
    }
  }
  return true;
}

// Where poses do not confirm the depth scale, only the distances that it gives can speak against
// it.
void judge_depth(Survey& survey, const ScanOptions& options) {
  const ScanInfo& info = survey.info;
  double nearest = info.depth_scale > 1 ? kNearestDepth : 0;
  double farthest = kFarthestDepth;
  if (survey.depth_scale_is_default && info.depth_scale == 5000) nearest = kNearestKinectDepth;
  if (survey.depth_scale_is_default && info.depth_scale == 1000 && !info.has_poses()) {
    farthest = kFarthestTrackedDepth;
  }
  const auto is_unlikely = [&](double depth) {
    return depth > 0 && (depth < nearest || depth > farthest);
  };
  if (!all_depths(survey, is_unlikely)) return;
  const Message cause = compose(
      "the median depth is an unlikely {:.3g} m at {:g} units a metre ({}), and no poses confirm "
      "that",
      info.median_depth, info.depth_scale, info.depth_scale_source);
  if (!options.depth_scale) {
    throw Error(compose("{}; give {}, in units per metre, even if it is this one", cause,
                        option::kDepthScale));
  }
  survey.warnings.push_back(cause);
}

void settle_doubts(Survey& survey, const ScanOptions& options, const Assurance& assurance) {
  const ScanInfo& info = survey.info;
  if (const std::optional<Doubt>& doubt = survey.reader.camera.doubt; doubt && !assurance.camera) {
    throw Error(compose("{}, and no poses rule that out; give {}, even if they are {}",
                        doubt->cause, option::kIntrinsicsWithForm, to_text(info.intrinsics)));
  }
  if (std::min(info.intrinsics.fx, info.intrinsics.fy) < kShortestFocalLength * info.width) {
    throw Error(
        compose("the focal length in {} ({}) is too short to be in pixels; give {} in pixels",
                info.intrinsics_source, to_text(info.intrinsics), option::kIntrinsicsWithForm));
  }
  if (!assurance.depth_scale && survey.has_metres) judge_depth(survey, options);
}

void list_files(Survey& survey, const std::string& path, ScanOptions options) {
  const auto mount = mount_recording(path, {options.depth_files, options.color_files});
  survey.named_files = {path, options.intrinsics_file.string()};
  if (std::error_code ignored; mount && std::filesystem::is_directory(path, ignored)) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path, ignored))
      survey.named_files.push_back(entry.path().string());
  }
  // They were its topics.
  if (mount && mount->archive().kind.ends_with("bag"))
    options.depth_files = options.color_files = "";
  const Folder root(mount ? mount->path() : path);
  survey.reader.folder = root.path();
  Listing& listing = survey.reader.listing = find_scan(root, options);
  if (!mount) return;
  const Archive& archive = mount->archive();
  if (!archive.kind.empty()) listing.layout = archive.kind;
  listing.warnings.insert(listing.warnings.begin(), archive.warnings.begin(),
                          archive.warnings.end());
  listing.mounts.push_back(mount);
}

}  // namespace

Survey list_scan(const std::string& folder, const ScanOptions& options) {
  check_options(options);
  Survey survey;
  FrameReader& reader = survey.reader;
  list_files(survey, folder, options);
  reader.wants_color = options.color;
  reader.wants_masks = options.masks;
  if (options.masks && !reader.listing.masks_fault.empty()) {
    throw Error(compose("{}; mend that, or give {}", reader.listing.masks_fault, option::kNoMasks));
  }
  survey.threads = options.threads > 0 ? options.threads : default_threads();
  reader.allows_8_bit_depth = options.depth_scale.has_value();
  reader.fits_intrinsics = !options.intrinsics;
  survey.frames = select_frames(options.frames, reader.listing.frames.size());

  ScanInfo& info = survey.info;
  info.layout = reader.listing.layout;
  if (options.masks) info.masks_source = reader.listing.masks_source;
  info.confidence_source = reader.listing.confidence_source;
  info.total_frames = reader.listing.frames.size();
  info.selected_frames = survey.frames.size();
  survey.warnings = reader.listing.warnings;
  if (options.color) {
    survey.warnings.insert(survey.warnings.end(), reader.listing.color_warnings.begin(),
                           reader.listing.color_warnings.end());
  }
  return survey;
}

Survey settle_scan(Survey survey, const ScanOptions& options) {
  FrameReader& reader = survey.reader;
  const ScanInfo& info = survey.info;
  if (reader.listing.is_lidar) {
    throw Error(
        fmt::format("{} holds a LiDAR's scans, not depth frames. `voxweld fuse` reads them, and a "
                    "volume's integrate_points() takes them",
                    survey.named_files[0]));
  }
  Pixels pixels;
  Scratch scratch;
  if (reader.listing.full_weight_level == 0 && !info.confidence_source.empty())
    reader.listing.full_weight_level = full_confidence(reader.listing, scratch);
  const std::size_t first = read_first_depth(survey, pixels, scratch);
  settle_camera(survey, options, first, pixels);
  settle_depth_scale(survey, options, pixels.depth);
  describe_depth(survey, pixels.depth);
  if (options.color) settle_color(survey, pixels, scratch);
  // A lens that cannot be undone would else cost every frame in turn.
  if (!reader.listing.camera_varies && info.distortion != Distortion()) {
    with_context(info.intrinsics_source, [&] { return reader.frame_of(first, pixels); });
  }
  const Assurance assurance = settle_poses(survey, options, first, pixels);
  if (options.check) {
    settle_doubts(survey, options, assurance);
    require_registered_color(survey);
  }
  return survey;
}

}  // namespace voxweld::scan_io
