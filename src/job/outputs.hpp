#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "io/frame_source.hpp"
#include "job/observer.hpp"
#include "voxweld/floor_plan.hpp"

namespace voxweld::job {

enum class FileKind { mesh, cloud, picture, map, trajectory, floor_plan, recording, text };

/// An empty path is a file that was not asked for.
struct NamedFile {
  Option option;
  std::filesystem::path file;
  FileKind kind = FileKind::text;
};

struct SurfaceOutputs {
  std::filesystem::path mesh;
  std::filesystem::path cloud;
  std::filesystem::path floor_plan;
  /// Its frame is the model's.
  FloorPlanOptions plan;
  /// By default a GLB is simplified, and any other mesh has all triangles.
  ModelOptions model;
  bool texture = true;
  std::optional<double> units_per_metre;

  [[nodiscard]] bool wants_texture() const;
  [[nodiscard]] std::vector<NamedFile> files() const;
  /// As `model`, with the defaults that the files imply.
  [[nodiscard]] ModelOptions model_options() const;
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
  void stage(const Option& output, const std::filesystem::path& file, const Save& save,
             bool may_replace = false);
  /// The same for the mesh and the cloud. A whole run's mesh does not wait, since an OBJ names the
  /// files beside it.
  void stage_surface(const Model& model, const SurfaceOutputs& surface, bool is_whole);
  /// As a whole run's mesh, it does not wait.
  void stage_floor_plan(const Volume& volume, const SurfaceOutputs& surface, bool is_whole);
  /// The waiting files replace the earlier ones if the run is whole. Else they stay where they
  /// are, and a warning names them.
  void commit(bool is_whole);

  /// Fails, and gives nothing, if there is no surface.
  std::optional<Model> make_model(const Volume& volume, const Keyframes& keyframes,
                                  const SurfaceOutputs& surface);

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
