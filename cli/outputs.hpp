#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/subcommands.hpp"
#include "voxweld/mesh.hpp"
#include "voxweld/volume.hpp"

namespace voxweld::cli {

enum class FileKind { mesh, cloud, picture, map, text };

struct NamedFile {
  std::string_view flag;
  std::filesystem::path file;
  FileKind kind = FileKind::text;
};

/// Fails before the work starts: if no output is asked for, if one has the wrong extension or
/// cannot be written, or if it would replace another or an input. A map may replace a map.
void check_outputs(const std::vector<NamedFile>& outputs, const std::vector<NamedFile>& inputs);

/// Writes results. One that fails is reported, and the rest are still written.
class Outputs {
 public:
  /// Does nothing for an empty path.
  void write(std::string_view label, const std::filesystem::path& file,
             const std::function<void()>& save);

  /// Meshes the volume, and writes the mesh and the cloud. If there is no surface it fails, writes
  /// neither, and returns an empty mesh.
  Mesh write_surface(const Volume& volume, const SurfaceArguments& surface);

  void warn(std::string message);
  void fail(std::string message);

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  [[nodiscard]] const std::vector<std::string>& errors() const { return errors_; }

 private:
  std::vector<std::string> warnings_;
  std::vector<std::string> errors_;
};

}  // namespace voxweld::cli
