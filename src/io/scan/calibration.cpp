#include "io/scan/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "io/scan/camera_file.hpp"
#include "io/scan/pose_file.hpp"

namespace voxweld::scan_io {
namespace {

// Files of any name are searched for a camera, unless there is one for each frame.
constexpr std::size_t kMostSearched = 64;
// A larger file is data, not calibration.
constexpr std::size_t kMostCalibrationBytes = std::size_t{1} << 20;

// Why a file is read, from the weakest reason to the strongest.
enum class Role { searched, named, prescribed };

bool is_settings(const std::string& path) {
  return has_any_suffix(path,
                        {".json", ".yaml", ".yml", ".xml", ".ini", ".cfg", ".toml", "info.txt"});
}

bool may_hold_numbers(const std::string& path) {
  return is_settings(path) ||
         has_any_suffix(path, {".txt", ".csv", ".npy", ".npz", ".mat", ".pkl"});
}

struct Saved : CameraFile {
  std::string source;
  bool is_prescribed = false;
};

struct Findings {
  std::string folder;
  std::vector<Saved> saved;
  std::vector<Message> faults;
  bool prescribed_is_faulty = false;

  void read(const std::string& path, Role role) {
    const std::string name = lower_case(file_name(path));
    std::string text;
    try {
      read_file(path, kMostCalibrationBytes, text);
      Saved file{parse_camera_file(text, name), source_name(path), role == Role::prescribed};
      if (names_color(name) && file.color.empty()) std::swap(file.color, file.depth);
      for (auto* cameras : {&file.depth, &file.color}) {
        for (Camera& camera : *cameras) camera.source = file.source;
      }
      if (file.has_camera() || file.depth_scale) saved.push_back(file);
      const bool scale_is_enough = role == Role::searched || mentions(name, {"scale"});
      if (!file.has_camera() && (!file.depth_scale || !scale_is_enough || speaks_of_camera(text))) {
        throw Error("it holds no camera in a form that is read");
      }
    } catch (const Error& error) {
      if (role == Role::searched && !speaks_of_camera(text)) return ReadLog::forget(path);
      faults.push_back(compose("{}: {}", path, error.message()));
      prescribed_is_faulty |= role == Role::prescribed;
    }
  }

  void read_among(const Paths& files) {
    Paths others;
    for (const std::string& path : files) {
      if (may_hold_numbers(path) && is_calibration(path)) {
        read(path, Role::named);
      } else if (is_settings(path) && !has_suffix(path, "transforms.json")) {
        others.push_back(path);
      }
    }
    if (others.size() > kMostSearched) return;
    for (const std::string& path : others) read(path, Role::searched);
  }

  [[nodiscard]] std::string source_name(const std::string& path) const {
    const std::string inside = folder + '/';
    return path.starts_with(inside) ? path.substr(inside.size()) : "../" + file_name(path);
  }

  [[nodiscard]] std::vector<Camera> cameras(std::vector<Camera> CameraFile::*kind,
                                            bool only_prescribed = false) const {
    std::vector<Camera> found;
    for (const Saved& file : saved) {
      if (file.is_prescribed || !only_prescribed)
        found.insert(found.end(), (file.*kind).begin(), (file.*kind).end());
    }
    return found;
  }
};

Findings search(const Folder& folder, const Paths& prescribed) {
  Findings findings;
  findings.folder = folder.path();
  Paths files = folder.files_ending({""});
  for (const std::string& path : prescribed) {
    findings.read(path, Role::prescribed);
    std::erase(files, path);
  }
  findings.read_among(files);
  const auto has_nothing = [&] {
    return findings.faults.empty() && std::ranges::none_of(findings.saved, &Saved::has_camera);
  };
  if (has_nothing()) {
    const Folder own = folder.subfolder({"calibration", "calib", "intrinsics", "intrinsic"});
    for (const std::string& path : own.files_ending({""})) {
      const bool is_extrinsic = mentions(lower_case(file_name(path)), {"extrinsic"});
      if (may_hold_numbers(path) && !is_extrinsic) findings.read(path, Role::named);
    }
  }
  if (has_nothing()) findings.read_among(folder.files_above());
  return findings;
}

Camera depth_camera(const Findings& findings, const std::optional<Camera>& fallback, Size size,
                    Warnings& warnings) {
  std::vector<Camera> cameras = findings.cameras(&CameraFile::depth, true);
  const bool is_prescribed = !cameras.empty();
  const auto others = findings.cameras(&CameraFile::depth);
  if (cameras.empty()) cameras = others;
  // Depth that has no camera of its own is registered to colour.
  if (cameras.empty()) {
    cameras = findings.cameras(&CameraFile::color);
    std::erase_if(cameras, [](const Camera& color) { return color.from_depth != Pose(); });
  }
  if (findings.prescribed_is_faulty || (cameras.empty() && !findings.faults.empty())) {
    throw Error(findings.faults[0]);
  }
  for (const Message& fault : findings.faults) warnings.push_back(compose("ignored {}", fault));
  if (cameras.empty() && !fallback) throw Error(findings.folder + ": the scan has no intrinsics");
  if (cameras.empty()) cameras = {*fallback};
  const Camera chosen = choose_camera(cameras, size, warnings);
  for (const Camera& other : is_prescribed ? others : std::vector<Camera>()) {
    if (!agree(other.intrinsics, chosen.intrinsics)) {
      warnings.push_back(
          compose("ignored the intrinsics in {}, for those in {}", other.source, chosen.source));
    }
  }
  return chosen;
}

/// Images are often saved smaller than they were calibrated.
Camera choose_or_rescale(const std::vector<Camera>& cameras, Size size, Warnings& warnings) {
  const bool is_resized =
      cameras.size() == 1 && cameras[0].size != Size() && same_shape(cameras[0].size, size);
  return is_resized ? rescaled(cameras[0], size) : choose_camera(cameras, size, warnings);
}

std::optional<Camera> color_camera(const Findings& findings, Size size, Warnings& warnings) {
  const std::vector<Camera> cameras = findings.cameras(&CameraFile::color);
  if (cameras.empty()) return std::nullopt;
  return choose_or_rescale(cameras, size, warnings);
}

bool is_aligned_with_color(const std::string& depth, const Folder& folder) {
  const std::string name = lower_case(
      depth.starts_with(folder.path()) ? depth.substr(folder.path().size()) : file_name(depth));
  return mentions(name, {"aligned", "registered", "depth_to_color", "depth_to_rgb"}) &&
         !mentions(name, {"unaligned", "unregistered", "to_depth", "to_infra"});
}

// Such depth is the colour camera's view, whatever the depth camera's own calibration says.
void keep_color_cameras(Findings& findings) {
  if (findings.cameras(&CameraFile::color).empty()) return;
  for (Saved& file : findings.saved) {
    file.depth.clear();
    for (Camera& camera : file.color) camera.from_depth = {};
  }
}

// A camera's own file overrules settings. One for another image size is stale, unless it is all
// there is.
std::optional<DepthScale> saved_scale(const Findings& findings, Size size) {
  const auto is_current = [&](const Saved& file) {
    const auto fits_image = [&](const Camera& camera) { return fits(camera, size); };
    return std::ranges::any_of(file.depth, fits_image) ||
           std::ranges::any_of(file.color, fits_image);
  };
  const auto rank = [&](const Saved& file) {
    return !file.depth_scale ? 0 : !file.has_camera() ? 2 : is_current(file) ? 3 : 1;
  };
  const bool any_is_current = std::ranges::any_of(findings.saved, is_current);
  int best = any_is_current ? 2 : 1;
  for (const Saved& file : findings.saved) best = std::max(best, rank(file));
  std::optional<DepthScale> scale;
  for (const Saved& file : findings.saved) {
    if (!file.depth_scale || rank(file) != best) continue;
    if (!scale) scale = {*file.depth_scale, file.source};
    if (!agree(scale->units_per_metre, *file.depth_scale)) {
      throw Error(compose("the depth scales in {} ({:g}) and in {} ({:g}) differ", scale->source,
                          scale->units_per_metre, file.source, *file.depth_scale));
    }
  }
  return scale;
}

}  // namespace

bool is_calibration(const std::string& path) {
  const std::string name = lower_case(file_name(path));
  const std::string stem = '_' + name.substr(0, name.rfind('.')) + '_';
  if (mentions(name, {"pose", "extrinsic", "traj", "path", "time", "stamp"})) return false;
  // An array with a number in its name is a frame, such as camera_0001.npy.
  if (has_suffix(name, ".npy") && !mentions(name, {"intrin"}) &&
      name.find_first_of("0123456789") != name.npos)
    return false;
  return mentions(stem, {"intrin", "calib", "camera", "_cam_", "_k_", "depth_scale", "depthscale",
                         "depth-scale"});
}

void use_calibration_file(Listing& listing, const std::string& path) {
  const auto findings = std::make_shared<Findings>();
  findings->read(path, Role::prescribed);
  if (!findings->faults.empty()) throw Error(findings->faults[0]);
  Saved& file = findings->saved[0];
  if (!file.has_camera()) throw Error(path + ": it holds no camera in a form that is read");
  for (auto* cameras : {&file.depth, &file.color}) {
    for (Camera& camera : *cameras) camera.source = file_name(path);
  }
  if (file.depth.empty()) std::swap(file.depth, file.color);
  listing.camera_varies = false;
  listing.camera = [cameras = file.depth](std::size_t, Size size, Warnings& warnings) {
    return choose_or_rescale(cameras, size, warnings);
  };
  if (!file.color.empty()) {
    listing.color_camera = [findings](const Camera&, Size size, Warnings& warnings) {
      return color_camera(*findings, size, warnings);
    };
  }
  if (file.depth_scale)
    listing.depth_scale = [scale = DepthScale{*file.depth_scale, file_name(path)}](Size) {
      return scale;
    };
}

void set_calibration(Listing& listing, const Folder& folder, const LayoutCalibration& layout) {
  const auto findings = std::make_shared<Findings>(search(folder, layout.files));
  if (!listing.frames.empty() && is_aligned_with_color(listing.frames[0].depth, folder))
    keep_color_cameras(*findings);
  if (!listing.camera) {
    listing.camera = [findings, fallback = layout.default_camera,
                      terms = folder.file({"dist.txt", "distortion.txt", "dist_coeffs.txt",
                                           "d.txt"})](std::size_t, Size size, Warnings& warnings) {
      Camera camera = depth_camera(*findings, fallback, size, warnings);
      if (!terms.empty() && camera.distortion == Distortion())
        camera.distortion = parse_file(
            terms, [](auto text) { return distortion_from_terms(parse_matrix(text), false); });
      return camera;
    };
    listing.color_camera = [findings, offset = folder.file({"depth_to_color.txt"}),
                            usual = listing.color_camera](const Camera& depth, Size size,
                                                          Warnings& warnings) {
      // Where depth has no camera but the colour's, the two are registered.
      const bool is_registered = findings->cameras(&CameraFile::depth).empty() &&
                                 std::ranges::count(findings->cameras(&CameraFile::color),
                                                    depth.source, &Camera::source) > 0;
      std::optional<Camera> own;
      if (!is_registered) own = color_camera(*findings, size, warnings);
      if (own && !offset.empty()) own->from_depth = read_pose_matrix(offset);
      if (own && offset.empty() &&
          std::ranges::any_of(findings->saved, &Saved::has_unread_extrinsics))
        throw Error(own->source +
                    ": its extrinsics do not say which way they go; save them as a 4x4 matrix in "
                    "depth_to_color.txt");
      return own || !usual ? own : usual(depth, size, warnings);
    };
  }
  if (listing.depth_scale) return;
  std::optional<DepthScale> fallback;
  if (layout.default_scale) {
    fallback = {*layout.default_scale, fmt::format("the {} layout's default", listing.layout),
                true};
  }
  listing.depth_scale = [findings, fallback](Size size) {
    const std::optional<DepthScale> own = saved_scale(*findings, size);
    return own ? own : fallback;
  };
}

}  // namespace voxweld::scan_io
