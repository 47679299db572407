#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "io/helper.hpp"
#include "voxweld/scan.hpp"
#include "voxweld/scanner.hpp"

namespace voxweld::job {

/// Shows a run in Rerun, from a thread of its own. That thread fuses the newest frame into a coarse
/// map whenever it has time, so it shares nothing with the tracker and never holds it up.
class LiveView {
 public:
  using Path = std::vector<std::optional<Pose>>;
  /// Indices into a Path.
  using Loops = std::vector<std::pair<std::size_t, std::size_t>>;

  /// Opens a window if asked, and writes to `recording` unless that is empty.
  LiveView(bool opens_window, const std::filesystem::path& recording, const VolumeOptions& volume);
  LiveView(const LiveView&) = delete;
  LiveView& operator=(const LiveView&) = delete;
  ~LiveView();

  // These three only leave a note for the thread.
  void show(const ScanFrame& frame, TrackStatus status, const std::optional<Pose>& pose);
  /// Replaces the path so far.
  void correct(Path path, Loops loops);
  /// The frames to come are in another world.
  void start_over();

  /// Replaces the picture by the result, and ends the recording. `world_from_volume` takes the mesh
  /// to the path's world. Throws Error if the viewer has failed at any time.
  void finish(const Volume& volume, const Pose& world_from_volume, Path path, Loops loops);

 private:
  struct Step {
    std::size_t position;
    TrackStatus status;
    std::optional<Pose> pose;
  };
  /// What the thread has not taken yet.
  struct News {
    bool starts_over = false;
    std::vector<Step> steps;
    /// With its pose.
    std::optional<ScanFrame> newest;
    std::optional<std::pair<Path, Loops>> correction;
  };

  void run();
  void stop();
  void send(const News& news) const;
  void send_mesh(const Volume& volume, std::uint64_t& revision) const;
  void tell(const std::string& name, std::string_view payload) const;

  io::Helper helper_;
  VolumeOptions coarse_;
  std::mutex mutex_;
  std::condition_variable wakes_;
  News news_;
  bool ends_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace voxweld::job
