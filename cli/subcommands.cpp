#include "cli/subcommands.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "cli/console.hpp"
#include "cli/scores.hpp"
#include "cli/signals.hpp"
#include "cli/spelling.hpp"
#include "cli/summary.hpp"
#include "io/message.hpp"

namespace voxweld::cli {
namespace {

constexpr std::pair<Option, const char*> kOutputLabels[] = {
    {option::kMesh, "Mesh"},
    {option::kCloud, "Cloud"},
    {option::kSaveMap, "Map"},
    {option::kTrajectory, "Trajectory"},
    {option::kPreview, "Preview"},
    {option::kReport, "Report"},
    {option::kFloorPlan, "Floor plan"},
    {option::kRecord, "Recording"},
};

class ConsoleObserver : public job::Observer {
 public:
  [[nodiscard]] std::string spell(const Message& message) const override {
    return with_flags(message);
  }
  [[nodiscard]] bool interrupted() const override { return cli::interrupted(); }

  void on_start(const job::Run& run) override {
    // Until now there was nothing to save, and Ctrl-C ended the process.
    interrupt_guard_.emplace();
    print_plan(run);
  }

  void on_problem(const FrameProblem& problem) override {
    on_warning(
        compose("{} {}: {}", problem.skipped ? "skipped" : "kept", problem.name, problem.cause));
  }

  void on_progress(std::size_t done, std::optional<std::size_t> total, std::size_t lost) override {
    if (done == 0) progress_.emplace(total);
    progress_->show(done, lost);
  }

  void on_fused(const job::Run& run) override { print_counts(run); }

  void on_model(const Model& model) override {
    print_row("Surface", fmt::format("{} vertices, {} triangles", model.mesh.vertices.size(),
                                     model.mesh.triangles.size()));
    if (!model.texture.empty())
      print_row("Texture", fmt::format("{}x{}", model.texture.width, model.texture.height));
  }

  void on_written(const Option& output, const std::filesystem::path& file) override {
    for (const auto& [known, label] : kOutputLabels) {
      if (known == output) print_row(label, file.string());
    }
  }

  void on_warning(const Message& message) override { print_warning(with_flags(message)); }
  void on_error(const Message& message) override { print_error(with_flags(message)); }

 private:
  std::optional<InterruptGuard> interrupt_guard_;
  std::optional<ProgressBar> progress_;
};

void require_an_output(const std::vector<job::NamedFile>& outputs) {
  std::vector<std::string> flags;
  for (const job::NamedFile& output : outputs) {
    if (!output.file.empty()) return;
    flags.push_back(with_flags(output.option));
  }
  throw InvalidOption(fmt::format("name a file to write, with one of {}", fmt::join(flags, ", ")));
}

}  // namespace

void evaluate(const job::EvalOptions& options) {
  ConsoleObserver console;
  const job::Evaluation evaluation = job::evaluate(options, console);
  std::visit([](const auto& score) { print_score(score); }, evaluation.score);
  job::write_report(evaluation, options, console);
}

bool fuse(const job::FuseOptions& options) {
  if (!options.view) require_an_output(options.outputs());
  const auto open = [&options](const ScanOptions& reading) {
    return io::open_source(options.input, reading);
  };
  ConsoleObserver console;
  const job::Run run = job::fuse(open, options, console);
  if (!run.outputs.errors().empty()) return false;
  print_row("Time", fmt::format("{:.2f} s, of which {:.2f} s was start-up",
                                run.seconds + run.startup_seconds, run.startup_seconds));
  return true;
}

bool mesh(const job::MeshMapOptions& options) {
  require_an_output(options.surface.files());
  ConsoleObserver console;
  return job::mesh_map(options, console);
}

void merge(const job::MergeOptions& options) {
  const auto [blocks, aligned] = job::merge_maps(options);
  for (const auto& [file, motion] : aligned) {
    const auto length = [](const std::array<double, 3>& v) { return std::hypot(v[0], v[1], v[2]); };
    print_row("Aligned", fmt::format("{}, by {:.3f} m and {:.1f} degrees", file.string(),
                                     length(motion.translation()),
                                     length(motion.rotation_vector()) * 180 / std::numbers::pi));
  }
  print_row("Merged",
            fmt::format("{}, {}", counted(options.maps.size(), "map"), counted(blocks, "block")));
  print_row("Map", options.output.string());
}

void write_simulated_scan(const simulate::RoomScan& options) {
  const InterruptGuard interrupt_guard;
  ProgressBar progress(options.frame_count());
  simulate::write_room_scan(options, [&progress](std::size_t done) {
    progress.show(done);
    return !interrupted();
  });
  print_row("Scan",
            fmt::format("{}, {} of {}x{}", options.folder.string(),
                        counted(options.frame_count(), "frame"), options.width, options.height));
}

}  // namespace voxweld::cli
