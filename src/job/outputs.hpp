#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "job/observer.hpp"
#include "voxweld/mesh.hpp"
#include "voxweld/volume.hpp"

namespace voxweld::job {

enum class FileKind { mesh, cloud, picture, map, text };

/// An empty path is a file that was not asked for.
struct NamedFile {
  Option option;
  std::filesystem::path file;
  FileKind kind = FileKind::text;
};

struct SurfaceOutputs {
  std::filesystem::path mesh;
  std::filesystem::path cloud;
  MeshOptions options;

  [[nodiscard]] std::vector<NamedFile> files() const;
};

/// Fails before the work starts: if an output has the wrong extension or cannot be written, or if
/// it would replace another or an input. A map may replace a map.
void check_outputs(const std::vector<NamedFile>& outputs, const std::vector<NamedFile>& inputs);

/// Writes results, and keeps what went wrong. After one that fails, the rest are still written.
class Outputs {
 public:
  using Save = std::function<void(const std::filesystem::path&)>;

  explicit Outputs(Observer& observer) : observer_(&observer) {}

  /// Does nothing for an empty path.
  void write(const Option& output, const std::filesystem::path& file, const Save& save);

  /// Meshes the volume, and writes the mesh and the cloud. If there is no surface it fails, writes
  /// neither, and returns an empty mesh.
  Mesh write_surface(const Volume& volume, const SurfaceOutputs& surface);

  void warn(const Message& message);
  void fail(const Message& message);

  [[nodiscard]] const std::vector<Message>& warnings() const { return warnings_; }
  [[nodiscard]] const std::vector<Message>& errors() const { return errors_; }

 private:
  Observer* observer_;
  std::vector<Message> warnings_;
  std::vector<Message> errors_;
};

}  // namespace voxweld::job
