#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "voxweld/error.hpp"
#include "voxweld/frame.hpp"
#include "voxweld/geometry.hpp"

// Reads scans from disk. docs/formats.md describes the layouts.
namespace voxweld {

namespace io {
class FolderSource;
}

/// Positions among all of a scan's depth frames, before any is skipped.
struct FrameRange {
  std::size_t start = 0;
  /// Excluded. By default the end of the scan.
  std::optional<std::size_t> stop = std::nullopt;
  std::size_t step = 1;
};

enum class PoseUse {
  automatic,  ///< `required` if the scan has poses; otherwise frames come without.
  required,   ///< Poses that cannot be read are an error, and a frame without one is skipped.
  optional,   ///< For tracking: every frame comes, with its pose if it has a good one.
};

/// How stored poses differ from voxweld's: camera-to-world, with x right, y down and z forward.
struct PoseConvention {
  bool world_to_camera = false;
  /// The camera has y up and z back.
  bool opengl = false;
  /// The rotation is transposed, or its quaternion conjugated.
  bool transposed = false;
  /// Quaternions are w x y z.
  bool w_first = false;

  bool operator==(const PoseConvention&) const = default;
};

struct ScanOptions {
  /// Replaces the scan's own. For the depth images, at their size.
  std::optional<Intrinsics> intrinsics = std::nullopt;
  /// Depth units per metre. Replaces the scan's own.
  std::optional<double> depth_scale = std::nullopt;
  /// Replaces the scan's poses: TUM rows, a .log file, or 12 or 16 numbers a line.
  std::filesystem::path poses_file = {};
  PoseUse poses = PoseUse::automatic;
  bool color = true;
  FrameRange frames = {};
  /// Makes Scan::next() throw where it would record a FrameProblem.
  bool strict = false;
  /// Decoding threads; 0 takes seven in eight cores, up to 32.
  int threads = 0;
  /// Of the stored poses. By default the layout's, unless the check finds another.
  std::optional<PoseConvention> pose_convention = std::nullopt;
  /// Whether to check depth, intrinsics and poses against each other.
  bool check = true;
  /// Whether to drop the pixels that the scan's masks drop.
  bool masks = true;
  /// A calibration, which replaces the scan's own.
  std::filesystem::path intrinsics_file = {};
  /// These name the frames' files outright: a folder, or a pattern such as "depth_*.png", from the
  /// scan's folder or the current one. Colour may be a video. In a bag the first two are topics.
  std::string depth_files = {};
  std::string color_files = {};
  std::string confidence_files = {};
  std::string mask_files = {};
  /// Fits each frame's scale and shift to the other frames, or to COLMAP's points. It needs poses.
  bool align_depth = false;
};

/// What open_scan() found. Sizes, intrinsics and depths are the first readable frame's.
/// Each `*_source` is a short phrase, such as a file's name or "the TUM layout's default".
struct ScanInfo {
  std::string layout;
  std::size_t total_frames = 0;     ///< All depth frames.
  std::size_t selected_frames = 0;  ///< Those in ScanOptions::frames.
  std::size_t posed_frames = 0;     ///< Those among the selected that have a good pose.

  int width = 0;
  int height = 0;
  Intrinsics intrinsics;
  Message intrinsics_source;
  /// The frames come rectified, with intrinsics of their own.
  Distortion distortion;
  double depth_scale = 0;
  Message depth_scale_source;
  /// In metres; all 0 if that frame has no reading.
  double nearest_depth = 0;
  double median_depth = 0;
  double farthest_depth = 0;

  /// 0 if there is no colour, or it was not asked for.
  int color_width = 0;
  int color_height = 0;
  /// Set if the colour camera has its own.
  std::optional<Intrinsics> color_intrinsics;
  Message color_intrinsics_source;

  /// Empty if there are no poses.
  Message poses_source;
  /// The one in which the stored poses were read.
  PoseConvention pose_convention;
  /// Empty if no masks are used.
  std::string masks_source;
  /// Empty if there are no confidences.
  std::string confidence_source;

  /// How far apart the check found overlapping frames, as a share of their depth. Nothing if it did
  /// not run, or found no overlap.
  std::optional<double> disagreement;
  /// What the check changed, a sentence each.
  std::vector<std::string> corrections;
  /// Anything suspicious, a sentence each.
  std::vector<std::string> warnings;

  [[nodiscard]] bool has_poses() const { return !poses_source.empty(); }
};

/// A decoded frame. It may outlive its Scan, and copies share the pixels.
struct ScanFrame {
  /// In host memory, with `depth_scale` set. Colour is 8-bit RGB, and weights are 8-bit.
  Frame frame;
  std::size_t position = 0;
  /// The depth frame's, in seconds, or its frame number where the layout has none.
  double timestamp = 0;
  /// The depth file, relative to the scan's folder.
  std::string name;
  std::optional<Pose> camera_to_world;
  /// Keeps alive what `frame` points to.
  std::shared_ptr<const void> pixels;
};

struct FrameProblem {
  std::size_t position = 0;
  std::string name;
  Message cause;
  /// False if the frame still came, as it does without a damaged colour image.
  bool skipped = true;
};

/// A scan's frames, once, in order. From the first next() on, worker threads decode a bounded
/// number of frames ahead. Use it from one thread at a time.
class Scan {
 public:
  Scan(Scan&&) noexcept;
  Scan& operator=(Scan&&) noexcept;
  ~Scan();

  [[nodiscard]] const ScanInfo& info() const;
  /// ScanInfo::warnings, with the options that they concern.
  [[nodiscard]] const std::vector<Message>& warnings() const;
  /// The next good frame, or nothing at the end.
  std::optional<ScanFrame> next();
  /// Those that next() has met so far, in order, at most one for each frame.
  [[nodiscard]] const std::vector<FrameProblem>& problems() const;

 private:
  friend Scan open_scan(const std::filesystem::path& folder, const ScanOptions& options);
  friend class io::FolderSource;
  struct State;
  explicit Scan(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

/// Recognises the layout of a folder, a .zip or a .sens file. Throws Error, naming the cause and
/// the option that settles it, for a scan that is unreadable or ambiguous, or whose frames disagree
/// with their poses.
Scan open_scan(const std::filesystem::path& folder, const ScanOptions& options = {});

}  // namespace voxweld
