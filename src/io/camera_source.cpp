#include "io/camera_source.hpp"

#include <unistd.h>
#include <zstd.h>

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "io/helper.hpp"
#include "io/scan/files.hpp"
#include "io/scan/image.hpp"

namespace voxweld::io {
namespace {

/// The frames that were read, compressed.
class Spool {
 public:
  Spool() {
    std::string name = (std::filesystem::temp_directory_path() / "voxweld-XXXXXX").string();
    const int descriptor = mkstemp(name.data());
    if (descriptor < 0) fail();
    file_.open(name, std::ios::in | std::ios::out | std::ios::binary);
    close(descriptor);
    unlink(name.c_str());
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  void add(std::string_view bytes) {
    packed_.resize(ZSTD_compressBound(bytes.size()));
    const std::size_t size =
        ZSTD_compress(packed_.data(), packed_.size(), bytes.data(), bytes.size(), 1);
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();
    const std::streamoff offset = file_.tellp();
    if (!file_.write(packed_.data(), static_cast<std::streamsize>(size)).flush()) fail();
    entries_.push_back({offset, size, bytes.size()});
  }

  void read(std::size_t number, std::string& bytes) {
    const Entry& entry = entries_[number];
    packed_.resize(entry.packed_size);
    bytes.resize(entry.size);
    file_.clear();
    if (!file_.seekg(entry.offset).read(packed_.data(), std::ssize(packed_)) ||
        ZSTD_decompress(bytes.data(), bytes.size(), packed_.data(), packed_.size()) != entry.size)
      fail();
  }

 private:
  struct Entry {
    std::streamoff offset;
    std::size_t packed_size, size;
  };

  [[noreturn]] static void fail() {
    throw Error(fmt::format("cannot keep the frames in {}: {}; TMPDIR names another folder",
                            std::filesystem::temp_directory_path().string(),
                            std::generic_category().message(errno)));
  }

  std::fstream file_;
  std::string packed_;
  std::vector<Entry> entries_;
};

/// What comes before a frame's depth, as .npy, and its colour, as JPEG.
struct FrameHeader {
  double seconds;
  std::uint64_t dropped_before;
  std::uint64_t depth_bytes;
};

std::pair<Intrinsics, Distortion> lens_of(const nlohmann::json& camera) {
  const auto [fx, fy, cx, cy, k1, k2, p1, p2, k3] = camera.at("lens").get<std::array<double, 9>>();
  return {{fx, fy, cx, cy}, {k1, k2, p1, p2, k3}};
}

class CameraSource final : public FrameSource {
 public:
  CameraSource(const std::string& device, const ScanOptions& options)
      : helper_(std::in_place, "realsense",
                std::vector{device, std::string(options.color ? "color" : "")}),
        stop_(options.frames.stop),
        device_(device) {
    helper_->ask("camera.json", scan_io::kMaxTextFileBytes, message_);
    const auto camera = nlohmann::json::parse(message_);
    info_.layout = camera.at("name");
    info_.width = camera.at("depth").at("width");
    info_.height = camera.at("depth").at("height");
    std::tie(info_.intrinsics, info_.distortion) = lens_of(camera.at("depth"));
    info_.depth_scale = camera.at("depth_scale");
    info_.intrinsics_source = info_.depth_scale_source = info_.color_intrinsics_source =
        "the camera";
    blank_.intrinsics = info_.intrinsics;
    blank_.distortion = info_.distortion;
    blank_.depth_scale = info_.depth_scale;
    if (!camera.contains("color")) return;
    info_.color_width = camera.at("color").at("width");
    info_.color_height = camera.at("color").at("height");
    std::tie(blank_.color_intrinsics, blank_.color_distortion) = lens_of(camera.at("color"));
    blank_.depth_to_color = Pose::from_matrix(camera.at("depth_to_color"));
    info_.color_intrinsics = blank_.color_intrinsics;
  }

  [[nodiscard]] const ScanInfo& info() const override { return info_; }
  [[nodiscard]] std::vector<std::string> files() const override { return {device_}; }
  [[nodiscard]] std::optional<std::size_t> dropped_frames() const override { return dropped_; }

  std::optional<ScanFrame> next(std::vector<FrameProblem>& problems) override {
    const std::string name = fmt::format("frame {}", position_);
    try {
      if (!fetch()) return std::nullopt;
      return decode(name);
    } catch (const Error& error) {
      // What was scanned so far must not be lost with the camera.
      problems.push_back({position_, name, compose("the scan ends here: {}", error.message())});
      return std::nullopt;
    }
  }

  void rewind() override {
    helper_.reset();
    position_ = 0;
  }

 private:
  struct Pixels {
    scan_io::Image depth, color;
    std::shared_ptr<const void> rectified;
  };

  /// False at the end.
  bool fetch() {
    if (!helper_) {
      if (position_ < spool_.size()) spool_.read(position_, message_);
      return position_ < spool_.size();
    }
    if (position_ == stop_) return false;
    helper_->ask("next", scan_io::kMaxImageFileBytes, message_);
    if (!message_.empty()) spool_.add(message_);
    return !message_.empty();
  }

  ScanFrame decode(const std::string& name) {
    FrameHeader header{};
    std::memcpy(&header, message_.data(), sizeof(header));
    if (helper_) dropped_ += header.dropped_before;
    const std::string_view images = std::string_view(message_).substr(sizeof(header));
    const auto pixels = std::make_shared<Pixels>();
    scan_io::decode_depth(images.substr(0, header.depth_bytes), false, pixels->depth);
    if (images.size() > header.depth_bytes)
      scan_io::decode_color(images.substr(header.depth_bytes), pixels->color);
    Frame frame = blank_;
    frame.depth = pixels->depth.view();
    frame.color = pixels->color.view();
    frame.timestamp = header.seconds;
    const PinholeFrame pinhole = rectify(frame);
    pixels->rectified = pinhole.pixels;
    return {pinhole.frame, position_++, header.seconds, name, std::nullopt, pixels};
  }

  /// Gone once the frames are read again.
  std::optional<Helper> helper_;
  std::optional<std::size_t> stop_;
  std::string device_;
  ScanInfo info_;
  /// Without its images.
  Frame blank_;
  Spool spool_;
  std::string message_;
  std::size_t position_ = 0;
  std::size_t dropped_ = 0;
};

}  // namespace

std::unique_ptr<FrameSource> open_camera(const std::string& device, const ScanOptions& options) {
  refuse_options("a live camera",
                 {{option::kIntrinsics, options.intrinsics || !options.intrinsics_file.empty()},
                  {option::kDepthScale, options.depth_scale.has_value()},
                  {option::kPoses, options.poses == PoseUse::required},
                  {option::kPoseConvention, options.pose_convention.has_value()},
                  {option::kAlignDepth, options.align_depth},
                  {option::kDepthFiles, !options.depth_files.empty()},
                  {option::kColorFiles, !options.color_files.empty()},
                  {option::kConfidenceFiles, !options.confidence_files.empty()},
                  {option::kMaskFiles, !options.mask_files.empty()}});
  if (options.frames.start != 0 || options.frames.step != 1)
    throw InvalidOption(compose("with a live camera, {} takes only a STOP", option::kFrames));
  return std::make_unique<CameraSource>(device, options);
}

}  // namespace voxweld::io
