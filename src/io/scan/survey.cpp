#include "io/scan/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "io/scan/pose_matching.hpp"

namespace voxweld::scan_io {
namespace {

// So that a scan with no good frame fails quickly, however long it is.
constexpr std::size_t kMostFramesProbed = 200;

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
      if (!reader.listing.camera) throw Error(reader.folder + ": the scan has no intrinsics");
      return reader.listing.camera(position, size, survey.warnings);
    });
  }
  info.width = size.width;
  info.height = size.height;
  info.intrinsics = reader.camera.intrinsics;
  info.intrinsics_source = reader.camera.source;
  if (off_centre(info.intrinsics, size) > 0.1) {
    survey.warnings.push_back(
        compose("the principal point ({:g}, {:g}) is far from the centre of the {} images; if the "
                "intrinsics are for another size, give the right {}",
                info.intrinsics.cx, info.intrinsics.cy, size.text(), option::kIntrinsics));
  }
  if (std::min(info.intrinsics.fx, info.intrinsics.fy) < 0.1 * size.width) {
    survey.warnings.push_back(
        compose("the focal length is very short; {} takes it in pixels", option::kIntrinsics));
  }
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
                ? DepthScale{1000, "the default for 16-bit depth"}
                : DepthScale{1, "the default for float depth"};
  }
  survey.info.depth_scale = reader.depth_scale = scale->units_per_metre;
  survey.info.depth_scale_source = scale->source;
}

void describe_depth(Survey& survey, const Image& depth) {
  ScanInfo& info = survey.info;
  std::vector<float> readings;
  const bool is_integer = depth.view().type == PixelType::uint16;
  for (std::size_t i = 0; i < depth.size().pixels(); ++i) {
    const float value = is_integer ? depth.pixels<std::uint16_t>()[i] : depth.pixels<float>()[i];
    if (value > 0 && value != 65535 && std::isfinite(value)) readings.push_back(value);
  }
  if (readings.empty()) {
    survey.warnings.emplace_back("the first depth frame has no readings");
    return;
  }
  const auto middle = readings.begin() + std::ssize(readings) / 2;
  std::nth_element(readings.begin(), middle, readings.end());
  info.nearest_depth = *std::min_element(readings.begin(), middle + 1) / info.depth_scale;
  info.median_depth = *middle / info.depth_scale;
  info.farthest_depth = *std::max_element(middle, readings.end()) / info.depth_scale;
  if (info.median_depth < 0.1 || info.median_depth > 8) {
    survey.warnings.push_back(
        compose("the median depth is {:.3g} m at {:g} units a metre; if that is wrong, give {}",
                info.median_depth, info.depth_scale, option::kDepthScale));
  }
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
  } else if (std::abs(1.0 * size.width * info.height / size.height / info.width - 1) > 0.02) {
    survey.warnings.push_back(
        fmt::format("colour ({}) and depth ({}) differ in shape, so they may not be registered",
                    size.text(), reader.camera.size.text()));
  }
}

// Throws if there are poses, but no selected frame has a good one.
void read_selected_poses(Survey& survey, const ScanOptions& options) {
  const Listing& listing = survey.reader.listing;
  ScanInfo& info = survey.info;
  Poses poses;
  if (!options.poses_file.empty()) {
    poses = read_poses(options.poses_file.string(), listing, survey.warnings);
  } else if (listing.poses) {
    poses = listing.poses(listing, survey.warnings);
  }
  if (poses.source.empty()) {
    if (options.poses == PoseUse::required) throw Error("the scan has no poses");
    return;
  }
  std::string first_problem;
  for (SelectedFrame& frame : survey.frames) {
    try {
      frame.pose = poses.at(frame.position);
      ++info.posed_frames;
    } catch (const Error& error) {
      const std::string problem = survey.reader.relative(error.what());
      if (first_problem.empty()) first_problem = problem;
      if (options.poses != PoseUse::optional) frame.pose_problem = problem;
    }
  }
  if (info.posed_frames == 0) throw Error("no frame has a usable pose: " + first_problem);
  info.poses_source = poses.source;
  survey.poses_have_y_up = poses.y_up;
  if (info.posed_frames < survey.frames.size()) {
    survey.warnings.push_back(fmt::format("{} of {} frames have no usable pose; the first: {}",
                                          survey.frames.size() - info.posed_frames,
                                          survey.frames.size(), first_problem));
  }
}

void warn_of_odd_motion(Survey& survey) {
  const std::vector<SelectedFrame>& frames = survey.frames;
  const ScanInfo& info = survey.info;
  std::vector<double> steps;
  for (std::size_t i = 1; i < frames.size(); ++i) {
    if (!frames[i - 1].pose || !frames[i].pose) continue;
    const auto [x, y, z] = (frames[i - 1].pose->inverse() * *frames[i].pose).translation();
    steps.push_back(std::hypot(x, y, z));
  }
  if (steps.empty() || info.median_depth == 0) return;
  std::sort(steps.begin(), steps.end());
  if (const double usual = steps[steps.size() / 2]; usual > std::max(2.0, info.farthest_depth)) {
    survey.warnings.push_back(fmt::format(
        "the camera moves {:.3g} m between frames, farther than it sees; poses must be in metres",
        usual));
  }
}

void settle_poses(Survey& survey, const ScanOptions& options) {
  try {
    read_selected_poses(survey, options);
  } catch (const Error& error) {
    if (options.poses != PoseUse::optional || !options.poses_file.empty()) {
      throw Error(compose("{}; give {} to do without, or {} with a pose for each frame",
                          error.message(), option::kTrack, option::kPosesFile));
    }
    survey.warnings.push_back(compose("the scan's poses are ignored: {}", error.message()));
  }
  warn_of_odd_motion(survey);
}

}  // namespace

Survey survey_scan(const std::string& folder, const ScanOptions& options) {
  check_options(options);
  const Folder root(folder);
  Survey survey;
  FrameReader& reader = survey.reader;
  reader.listing = find_scan(root);
  reader.folder = root.path();
  reader.wants_color = options.color;
  reader.allows_8_bit_depth = options.depth_scale.has_value();
  reader.fits_intrinsics = !options.intrinsics;
  survey.frames = select_frames(options.frames, reader.listing.frames.size());

  ScanInfo& info = survey.info;
  info.layout = reader.listing.layout;
  info.total_frames = reader.listing.frames.size();
  info.selected_frames = survey.frames.size();
  survey.warnings = reader.listing.warnings;
  if (options.color) {
    survey.warnings.insert(survey.warnings.end(), reader.listing.color_warnings.begin(),
                           reader.listing.color_warnings.end());
  }

  Pixels pixels;
  Scratch scratch;
  const std::size_t first = read_first_depth(survey, pixels, scratch);
  settle_camera(survey, options, first, pixels);
  settle_depth_scale(survey, options, pixels.depth);
  describe_depth(survey, pixels.depth);
  if (options.color) settle_color(survey, pixels, scratch);
  settle_poses(survey, options);
  return survey;
}

}  // namespace voxweld::scan_io
