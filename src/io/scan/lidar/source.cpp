#include "io/scan/lidar/source.hpp"

#include <algorithm>
#include <cstring>

#include "io/helper.hpp"
#include "io/scan/inventory.hpp"
#include "io/scan/lidar/overlap.hpp"
#include "io/scan/lidar/poses.hpp"

namespace voxweld::scan_io {
namespace {

constexpr std::size_t kScansProbed = 8;

class LidarSource final : public io::FrameSource {
 public:
  LidarSource(Survey survey, const ScanOptions& options) : survey_(std::move(survey)) {
    describe_ranges();
    if (options.poses != PoseUse::optional) settle_lidar_poses(survey_, options);
    if (info().has_poses()) return;
    survey_.info.poses_source = io::kLidarOdometry;
    survey_.info.posed_frames = survey_.frames.size();
  }

  [[nodiscard]] const ScanInfo& info() const override { return survey_.info; }
  [[nodiscard]] std::vector<Message> warnings() const override {
    std::vector<Message> warnings = survey_.warnings;
    if (first_guess_.empty()) return warnings;
    warnings.push_back(compose(
        "the scans up to {} show too little shape to hold the LiDAR in every direction, so the "
        "path and the model may be wrong from there on. Give another odometry's poses, with {}",
        first_guess_, option::kPosesFile));
    return warnings;
  }
  [[nodiscard]] std::optional<std::size_t> length() const override { return survey_.frames.size(); }
  [[nodiscard]] std::vector<std::string> files() const override { return files_of_scan(survey_); }
  [[nodiscard]] std::vector<double> timestamps() const override {
    return survey_.reader.listing.timestamps();
  }

  /// Only their poses.
  [[nodiscard]] std::vector<ScanFrame> sample(std::size_t /*count*/,
                                              bool /*unselected_too*/) const override {
    for (const SelectedFrame& selected : survey_.frames) {
      if (selected.pose) return {{{}, selected.position, 0, "", selected.pose, nullptr}};
    }
    return {};
  }

  std::optional<ScanFrame> next(std::vector<FrameProblem>& problems) override {
    const bool tracks = info().poses_source == io::kLidarOdometry;
    if (tracks && !odometry_) start_odometry();
    while (taken_ < survey_.frames.size()) {
      const SelectedFrame& selected = survey_.frames[taken_++];
      const FrameFiles& files = survey_.reader.listing.frames[selected.position];
      ScanFrame scan{{},
                     selected.position,
                     files.timestamp,
                     survey_.reader.relative(files.depth),
                     selected.pose,
                     nullptr};
      try {
        if (!selected.pose_problem.empty()) throw Error(selected.pose_problem);
        const auto cloud = std::make_shared<const Cloud>(read_cloud(files.depth));
        if (cloud->empty()) throw Error("it holds no points");
        scan.frame.depth = {cloud->front().data(), static_cast<int>(cloud->size()), 1, 3};
        scan.pixels = cloud;
        if (tracks) scan.camera_to_world = track(*cloud, scan.name);
        return scan;
      } catch (const Error& error) {
        problems.push_back({scan.position, scan.name, error.message()});
      }
    }
    return std::nullopt;
  }

  void rewind() override {
    taken_ = 0;
    odometry_.reset();
    last_.reset();
    first_guess_.clear();
  }

 private:
  /// From all through the sequence, since a drive may begin in a garage, and so that all selections
  /// of it get one voxel size.
  void describe_ranges() {
    Message first_fault;
    ScanInfo& info = survey_.info;
    std::vector<float> medians;
    const std::vector<FrameFiles>& frames = survey_.reader.listing.frames;
    for (std::size_t i = 0; i < frames.size(); i += frames.size() / kScansProbed + 1) {
      try {
        const std::vector<float> ranges = ranges_of(read_cloud(frames[i].depth));
        if (ranges.empty()) throw Error("it holds no points");
        if (medians.empty()) info.width = static_cast<int>(ranges.size());
        if (medians.empty() || ranges.front() < info.nearest_depth)
          info.nearest_depth = ranges.front();
        info.farthest_depth = std::max<double>(info.farthest_depth, ranges.back());
        usual_range_ = std::max<double>(usual_range_, ranges[ranges.size() * 995 / 1000]);
        medians.push_back(ranges[ranges.size() / 2]);
      } catch (const Error& error) {
        if (first_fault.empty()) first_fault = compose("{}: {}", frames[i].depth, error.message());
      }
    }
    if (medians.empty()) throw Error(compose("found no readable LiDAR scan: {}", first_fault));
    std::ranges::sort(medians);
    info.median_depth = medians[medians.size() / 2];
    info.height = 1;
    info.depth_scale = 1;
  }

  void start_odometry() {
    with_context(compose("without poses, a LiDAR is tracked by KISS-ICP"), [&] {
      std::string ready;
      odometry_.emplace("lidar", Paths{fmt::to_string(1.25 * usual_range_)})
          .ask("", kMaxLineBytes, ready);
    });
  }

  Pose track(const Cloud& cloud, const std::string& name) {
    struct {
      std::array<double, 16> matrix;
      double is_guess;
    } tracked{};
    std::string answer;
    odometry_.value().ask(
        "pose", sizeof(tracked), answer,
        {reinterpret_cast<const char*>(cloud.data()), cloud.size() * sizeof(Point)});
    std::memcpy(&tracked, answer.data(), answer.size());
    const Pose pose = Pose::from_matrix(tracked.matrix);
    if (tracked.is_guess != 0 && first_guess_.empty()) first_guess_ = name;
    // KISS-ICP gives a pose whatever the fit.
    CloudCells cells(cloud, info().median_depth);
    const double overlap = last_ ? last_->first.overlap(cells, last_->second.inverse() * pose) : 1;
    last_.emplace(std::move(cells), pose);
    if (overlap >= kLeastOverlap) return pose;
    throw Error(
        fmt::format("at its tracked pose it overlaps the scan before by {:.0f}%, so the path may "
                    "be wrong from here on",
                    100 * overlap));
  }

  Survey survey_;
  double usual_range_ = 0;
  std::size_t taken_ = 0;
  std::optional<io::Helper> odometry_;
  std::optional<std::pair<CloudCells, Pose>> last_;
  /// The first scan whose tracked pose too little bears out.
  std::string first_guess_;
};

}  // namespace

std::unique_ptr<io::FrameSource> open_lidar(Survey survey, const ScanOptions& options) {
  refuse_options("a LiDAR",
                 {{option::kIntrinsics, options.intrinsics || !options.intrinsics_file.empty()},
                  {option::kDepthScale, options.depth_scale.has_value()},
                  {option::kAlignDepth, options.align_depth},
                  {option::kColorFiles, !options.color_files.empty()},
                  {option::kConfidenceFiles, !options.confidence_files.empty()},
                  {option::kMaskFiles, !options.mask_files.empty()}});
  return std::make_unique<LidarSource>(std::move(survey), options);
}

}  // namespace voxweld::scan_io
