#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "io/frame_source.hpp"
#include "job/observer.hpp"
#include "voxweld/mesh.hpp"
#include "voxweld/volume.hpp"

namespace voxweld::job {

enum class FileKind { mesh, cloud, picture, map, trajectory, text };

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

/// Fails if an output would replace one of the source's files.
void protect_source(const std::vector<NamedFile>& outputs, const io::FrameSource& source);

/// Writes results, and keeps what went wrong. After one that fails, the rest are still written.
class Outputs {
 public:
  using Save = std::function<void(const std::filesystem::path&)>;

  explicit Outputs(Observer& observer) : observer_(&observer) {}

  /// Writes `file`; or, if an earlier one is there, a file beside it that waits for commit().
  /// Does nothing for an empty path.
  void stage(const Option& output, const std::filesystem::path& file, const Save& save);
  /// The same for the mesh and the cloud.
  void stage_surface(const Mesh& mesh, const SurfaceOutputs& surface);
  /// The waiting files replace the earlier ones if the run is whole. Else they stay where they
  /// are, and a warning names them.
  void commit(bool is_whole);

  /// Fails, and gives nothing, if there is no surface.
  std::optional<Mesh> extract_mesh(const Volume& volume, const MeshOptions& options);

  void warn(const Message& message);
  void fail(const Message& message);

  [[nodiscard]] const std::vector<Message>& warnings() const { return warnings_; }
  [[nodiscard]] const std::vector<Message>& errors() const { return errors_; }

 private:
  struct Waiting {
    Option output;
    std::filesystem::path file;
    std::filesystem::path beside;
  };

  Observer* observer_;
  std::vector<Waiting> waiting_;
  std::vector<Message> warnings_;
  std::vector<Message> errors_;
};

}  // namespace voxweld::job
