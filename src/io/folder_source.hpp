#pragma once

#include <utility>

#include "io/frame_source.hpp"

namespace voxweld::scan_io {
struct Survey;
}

namespace voxweld::io {

/// A scan on disk.
class FolderSource : public FrameSource {
 public:
  explicit FolderSource(Scan scan) : scan_(std::move(scan)), length_(info().selected_frames) {}
  /// From what list_scan() found.
  FolderSource(scan_io::Survey listed, const ScanOptions& options);

  /// Before the first frame, narrows it to a stretch of the selected frames. They are still read
  /// with the camera, the scale and the poses that were settled for the whole.
  void keep_only(std::size_t first, std::size_t count);

  [[nodiscard]] const ScanInfo& info() const final { return scan_.info(); }
  [[nodiscard]] std::vector<Message> warnings() const override { return scan_.warnings(); }
  [[nodiscard]] std::optional<std::size_t> length() const override { return length_; }
  [[nodiscard]] std::vector<std::string> files() const override;
  [[nodiscard]] std::vector<double> timestamps() const override;
  [[nodiscard]] bool has_y_up() const override;
  [[nodiscard]] std::optional<std::array<double, 3>> up() const override;
  [[nodiscard]] std::vector<ScanFrame> sample(std::size_t count,
                                              bool unselected_too) const override;

  std::optional<ScanFrame> next(std::vector<FrameProblem>& problems) override {
    std::optional<ScanFrame> frame = scan_.next();
    while (problems_given_ < scan_.problems().size()) {
      problems.push_back(scan_.problems()[problems_given_++]);
    }
    return frame;
  }

  void rewind() override;

 private:
  Scan scan_;
  std::size_t length_;
  std::size_t problems_given_ = 0;
};

}  // namespace voxweld::io
