// Finds cameras among settings, by the names that calibration tools use.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "io/scan/camera_file.hpp"
#include "io/scan/files.hpp"
#include "io/scan/pose_file.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

// No depth unit is 10 m, so a smaller scale is in metres a unit, as RealSense gives it.
constexpr double kLeastUnitsPerMetre = 0.1;
// More are one for each frame.
constexpr std::size_t kMostCameras = 64;

const Names kMatrixNames = {
    "intrinsic_matrix", "camera_matrix", "cameramatrix", "intrinsics", "cam_k", "mtx", "k"};

double single(const Setting& setting) {
  if (setting.numbers.size() != 1 || !std::isfinite(setting.numbers[0]))
    throw Error(fmt::format("\"{}\" is not one number", setting.name));
  return setting.numbers[0];
}

bool states_camera(const Setting& setting) {
  return setting.name == "fx" || setting.name == "fl_x" ||
         (setting.numbers.size() > 1 && std::ranges::count(kMatrixNames, setting.name) > 0);
}

/// One camera's settings: its own, and those of the objects round it.
class Scope {
 public:
  Scope(const Settings& settings, std::string path) : settings_(settings), path_(std::move(path)) {}

  [[nodiscard]] const Setting* find(Names names) const {
    for (std::size_t end = path_.size(); end > 0;
         end = end > 1 ? path_.rfind('/', end - 2) + 1 : 0) {
      for (const char* part : {"", "camera/", "distortion/"}) {
        for (const std::string_view name : names) {
          const Setting* const found = settings_.find(path_.substr(0, end) + part, name);
          if (found != nullptr && !found->numbers.empty()) return found;
        }
      }
    }
    return nullptr;
  }

  [[nodiscard]] std::optional<double> number(Names names) const {
    const Setting* const setting = find(names);
    return setting != nullptr ? std::optional(single(*setting)) : std::nullopt;
  }
  [[nodiscard]] Numbers numbers(Names names) const {
    const Setting* const setting = find(names);
    return setting != nullptr ? setting->numbers : Numbers();
  }
  [[nodiscard]] std::string text(Names names) const {
    const Setting* const setting = find(names);
    return setting != nullptr && std::isnan(setting->numbers[0]) ? setting->text : "";
  }

  /// All that may say which camera it is.
  [[nodiscard]] std::string label() const {
    return path_ + text({"rostopic", "camera_name", "frame_id"});
  }

  [[nodiscard]] Intrinsics intrinsics() const {
    for (const std::string_view name : kMatrixNames) {
      const Setting* const setting = settings_.find(path_, name);
      if (setting == nullptr || setting->numbers.size() <= 1) continue;
      Numbers matrix = setting->numbers;
      if (!std::ranges::all_of(matrix, [](double value) { return std::isfinite(value); }))
        throw Error(fmt::format("\"{}\" holds more than finite numbers", name));
      // Open3D stores it by columns; one typed by rows shows that by where its zeros are.
      if (matrix.size() == 9 && matrix[2] == 0 && matrix[5] == 0) {
        for (const auto& [a, b] : {std::pair(1, 3), {2, 6}, {5, 7}})
          std::swap(matrix[a], matrix[b]);
      }
      return with_context(name, [&] { return intrinsics_from_numbers(matrix); });
    }
    const auto required = [&](Names names) {
      const std::optional<double> value = number(names);
      if (!value) throw Error(fmt::format("\"{}\" is missing", *names.begin()));
      return *value;
    };
    return intrinsics_from_numbers({required({"fx", "fl_x"}), required({"fy", "fl_y"}),
                                    required({"cx", "ppx"}), required({"cy", "ppy"})});
  }

  [[nodiscard]] Distortion distortion() const {
    bool fisheye = mentions(text({"model"}) + text({"type"}), kFisheyeWords);
    for (const std::string_view key : {"distortion_model", "camera_model"})
      fisheye |= is_fisheye(text({key}));
    const Setting* const flag = find({"fisheye_model", "is_fisheye", "fisheye"});
    fisheye |= flag != nullptr && (flag->numbers[0] == 1 || flag->text == "true");
    Numbers terms = numbers({"distortion", "dist", "coeffs", "d"});
    if (terms.size() == 1) terms.clear();
    terms.resize(std::max<std::size_t>(terms.size(), 8));
    std::size_t i = 0;
    for (const std::string_view name : fisheye ? kFisheyeTerms : kBrownTerms) {
      terms[i] = number({name}).value_or(terms[i]);
      ++i;
    }
    return distortion_from_terms(terms, fisheye);
  }

  [[nodiscard]] Size size() const {
    const Numbers both = numbers({"resolution", "image_size"});
    if (both.size() == 2) return checked_size(both[0], both[1]);
    const std::optional<double> width = number({"width", "w", "image_width"});
    const std::optional<double> height = number({"height", "h", "image_height"});
    return width && height ? checked_size(*width, *height) : Size();
  }

 private:
  inline static const Names kFisheyeTerms = {"k1", "k2", "k3", "k4"};
  inline static const Names kBrownTerms = {"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"};

  const Settings& settings_;
  std::string path_;
};

std::optional<double> depth_scale_in(const Settings& settings) {
  for (const Setting& setting : settings.all) {
    const Names names = {"depth_scale",    "depthscale",   "png_depth_scale",
                         "depthmapfactor", "depth_factor", "m_depthshift"};
    // A unit may also be a word, or in micrometres.
    if (setting.name.starts_with("depth_unit") && setting.numbers.size() == 1 &&
        setting.numbers[0] > 0 && setting.numbers[0] < kLeastUnitsPerMetre)
      return units_per_metre(setting.numbers[0]);
    const bool is_replicas = setting.name == "scale" && setting.scope == "/camera/";
    // A number for a key is a frame's, and BOP's scale there is in millimetres.
    if ((!is_replicas && std::ranges::count(names, setting.name) == 0) ||
        setting.scope.find_first_of("0123456789") == 1)
      continue;
    const double scale = single(setting);
    if (scale <= 0) throw Error("the depth scale is not positive");
    return scale < kLeastUnitsPerMetre ? units_per_metre(scale) : scale;
  }
  return std::nullopt;
}

/// Kalibr gives the motion from each camera to the next.
Pose depth_to_color(const Settings& settings, const std::string& color, std::size_t cameras) {
  for (const Setting& setting : settings.all) {
    if (setting.name != "depth_to_color" && (setting.name != "t_cn_cnm1" || cameras != 2)) continue;
    const Pose pose =
        with_context(setting.name, [&] { return pose_from_numbers(setting.numbers); });
    return setting.name == "t_cn_cnm1" && setting.scope != color ? pose.inverse() : pose;
  }
  return {};
}

/// Gives "depth_K" and the like a scope of their own, and every list of distortion one name.
Settings normalised(Settings settings) {
  for (Setting& setting : settings.all) {
    for (const std::string camera : {"depth", "color", "colour", "rgb"}) {
      if (!setting.name.starts_with(camera + '_')) continue;
      const std::string rest = setting.name.substr(camera.size() + 1);
      const Names parts = {"fx", "fy", "cx", "cy", "ppx", "ppy", "width", "height", "d"};
      if (std::ranges::count(kMatrixNames, rest) + std::ranges::count(parts, rest) > 0 ||
          rest.starts_with("dist"))
        setting = {setting.scope + camera + '/', rest, setting.numbers, setting.text};
    }
    if (setting.name.starts_with("dist") && !mentions(setting.name, {"distance"}) &&
        setting.numbers.size() > 1)
      setting.name = "distortion";
  }
  return settings;
}

/// Programs differ in which way these go, and in whether the rotation is by rows.
bool is_unread_extrinsic(const Setting& setting) {
  return mentions(setting.scope + setting.name, {"extrinsic", "depth_to_color"}) &&
         !setting.name.starts_with("m_") && std::ranges::any_of(setting.numbers, [](double value) {
           return std::abs(value) > 0 && value != 1;
         });
}

}  // namespace

CameraFile cameras_in(const Settings& stored) {
  const Settings settings = normalised(stored);
  std::set<std::string> paths;
  for (const Setting& setting : settings.all) {
    if (states_camera(setting)) paths.insert(setting.scope);
    if (paths.size() > kMostCameras) throw Error("it holds a camera for each of many frames");
  }
  CameraFile file{.depth_scale = depth_scale_in(settings)};
  std::vector<Camera> unnamed;
  for (const std::string& path : paths) {
    const Scope scope(settings, path);
    const std::string label = scope.label();
    const Camera camera{
        scope.intrinsics(), scope.size(), {},
        scope.distortion(), std::nullopt, depth_to_color(settings, path, paths.size())};
    (names_color(label)           ? file.color
     : mentions(label, {"depth"}) ? file.depth
                                  : unnamed)
        .push_back(camera);
  }
  if (file.depth.empty()) {
    file.depth = unnamed;
  } else if (file.color.empty() && paths.size() == 2 && paths.contains("/")) {
    file.color = unnamed;
  }
  file.has_unread_extrinsics = !file.color.empty() && file.color[0].from_depth == Pose() &&
                               std::ranges::any_of(settings.all, is_unread_extrinsic);
  return file;
}

}  // namespace voxweld::scan_io
