#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "simulate/simulate.hpp"
#include "voxweld/scan.hpp"

namespace voxweld::testing {

/// A small scan of the simulated room, with depth in millimetres.
struct Simulation {
  static constexpr int kFrames = 5;
  static constexpr int kWidth = 80;
  static constexpr int kHeight = 60;
  /// No two alike, so that a swap shows.
  static constexpr Intrinsics kIntrinsics{66, 68, 40.25, 28.5};

  std::vector<Pose> poses;
  std::vector<simulate::Images> images;

  static const Simulation& get();
};

/// "1 2 3", with all digits.
std::string join(const std::vector<double>& numbers, std::string_view separator = " ");
std::string matrix_text(const Pose& pose);
std::string tum_row(double stamp, const Pose& pose);
std::string open3d_json(int width, int height, const Intrinsics& intrinsics,
                        std::string_view more = "");
std::string read_bytes(const std::filesystem::path& file);

/// A temporary folder, with a space and an accent in its path, and the simulation in each layout.
/// The writers follow the layouts' descriptions, and share no code with the readers.
class ScanWriter {
 public:
  ScanWriter();
  ScanWriter(const ScanWriter&) = delete;
  ScanWriter& operator=(const ScanWriter&) = delete;
  ~ScanWriter();

  /// Creates the folders above it.
  [[nodiscard]] std::filesystem::path path(const std::string& name = "") const;
  void write(const std::string& name, std::string_view bytes) const;
  void remove(const std::string& name) const;
  void write_depth(const std::string& name, int frame, double units_per_metre = 1000) const;
  void write_color(const std::string& name, int frame) const;
  /// A wall, and a grey picture.
  void write_flat_depth(const std::string& name, int width, int height, int value = 2000) const;
  void write_flat_color(const std::string& name, int width, int height, int level = 100) const;

  /// Each returns the options that its layout needs for this camera.
  ScanOptions seven_scenes() const;
  ScanOptions three_d_match() const;
  ScanOptions tum() const;
  ScanOptions icl_nuim() const;
  ScanOptions scannet() const;
  ScanOptions replica() const;
  ScanOptions open3d() const;
  ScanOptions stray_scanner() const;
  ScanOptions nerfstudio() const;
  ScanOptions pcd() const;
  ScanOptions plain() const;

 private:
  void write_npy(const std::string& name, int frame, double units_per_metre) const;
  void write_frame_files(const std::string& folder) const;
  ScanOptions with_poses_file() const;

  std::filesystem::path root_;
};

}  // namespace voxweld::testing
