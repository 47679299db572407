#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "io/scan/files.hpp"

// A recording in one file shows itself as a folder in a known layout, so that all that reads,
// checks and corrects folders serves it too.
namespace voxweld::scan_io {

/// Any number of threads may share it.
class Archive {
 public:
  virtual ~Archive() = default;
  /// Throws Error for a damaged entry, or one over the limit.
  virtual void read(const std::string& name, std::size_t max_bytes, std::string& bytes) = 0;

  /// Of its files, with '/' between folders.
  Paths names;
  /// Replaces the layout's name, unless it is empty.
  std::string kind;
  std::vector<std::string> warnings;
};

/// While it lives, Folder and read_file() see an archive's files below path().
class Mount {
 public:
  Mount(std::string file, std::unique_ptr<Archive> archive);
  Mount(const Mount&) = delete;
  Mount& operator=(const Mount&) = delete;
  ~Mount();

  /// The file's own, with "/." added for each other mount of it.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Archive& archive() const { return *archive_; }

 private:
  std::string path_;
  std::shared_ptr<Archive> archive_;
};

struct ArchiveEntry {
  /// Null for a path that is in no mounted archive. Its names are sorted.
  std::shared_ptr<Archive> archive;
  std::string name;
};

ArchiveEntry find_in_archives(const std::string& path);

std::unique_ptr<Archive> open_zip(const std::string& path);
/// The bytes must outlive it.
std::unique_ptr<Archive> open_zip_in_memory(std::string_view bytes);
/// ScanNet's and BundleFusion's stream, as the files that their own reader would write.
std::unique_ptr<Archive> open_sens(const std::string& path);
std::unique_ptr<Archive> open_sens_in_memory(std::string_view bytes);

/// Bags, videos and Record3D's files are decoded by the Python package's extras, in a Helper.
/// `kind` is "bag", "video" or "record3d". A bag's `topics` are those of depth and of colour.
std::unique_ptr<Archive> open_with_decoder(const std::string& kind, const std::string& path,
                                           const Paths& topics = {});

/// Null for an ordinary folder. Throws for a file that is no recording.
std::shared_ptr<const Mount> mount_recording(const std::string& path, const Paths& topics);
/// By its name, or by the names in it.
bool is_recording(const std::string& path);

}  // namespace voxweld::scan_io
