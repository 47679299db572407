#include "voxweld/scan.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <tuple>
#include <utility>

#include "io/folder_source.hpp"
#include "io/scan/inventory.hpp"
#include "io/scan/read_ahead.hpp"
#include "io/scan/survey.hpp"

namespace voxweld {
namespace {

using scan_io::Pixels;
using scan_io::Scratch;

constexpr std::size_t kReadAheadBytes = std::size_t{512} << 20;

// Lends frames their memory and takes it back, since fresh pages cost a fault each.
class PixelPool : public std::enable_shared_from_this<PixelPool> {
 public:
  explicit PixelPool(std::size_t most_spare) { spare_.reserve(most_spare); }

  std::shared_ptr<Pixels> lend() {
    std::unique_ptr<Pixels> pixels = take_spare();
    if (!pixels) pixels = std::make_unique<Pixels>();
    return {pixels.release(), [weak_pool = weak_from_this(), owner = getpid()](Pixels* returned) {
              std::unique_ptr<Pixels> owned(returned);
              // After a fork, a thread that is gone may hold the pool's lock.
              if (getpid() != owner) return;
              if (const auto pool = weak_pool.lock()) pool->keep_if_room(owned);
            }};
  }

 private:
  std::unique_ptr<Pixels> take_spare() {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) return nullptr;
    std::unique_ptr<Pixels> pixels = std::move(spare_.back());
    spare_.pop_back();
    return pixels;
  }

  void keep_if_room(std::unique_ptr<Pixels>& pixels) {
    const std::lock_guard lock(mutex_);
    if (spare_.size() < spare_.capacity()) spare_.push_back(std::move(pixels));
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<Pixels>> spare_;
};

// A frame, a problem, or both.
struct Outcome {
  std::optional<ScanFrame> frame;
  std::optional<FrameProblem> problem;
};

Outcome read_frame(const scan_io::FrameReader& reader, const scan_io::SelectedFrame& selected,
                   PixelPool& pool, Scratch& scratch) {
  const std::size_t position = selected.position;
  const scan_io::FrameFiles& files = reader.listing.frames[position];
  const std::string name = reader.relative(files.depth);
  Outcome outcome;
  try {
    if (!selected.pose_problem.empty()) throw Error(selected.pose_problem);
    const std::shared_ptr<Pixels> pixels = pool.lend();
    Message color_problem;
    Frame frame = reader.read(position, *pixels, scratch, color_problem);
    frame.timestamp = files.timestamp;
    outcome.frame = {frame, position, files.timestamp, name, selected.pose, pixels};
    if (!color_problem.empty()) {
      outcome.problem = {position, name, compose("no colour: {}", color_problem), false};
    }
  } catch (const Error& error) {
    outcome.problem = {position, name, error.message(), true};
  }
  return outcome;
}

}  // namespace

struct Scan::State {
  scan_io::Survey survey;
  bool strict = false;
  std::vector<FrameProblem> problems;
  std::size_t taken = 0;
  pid_t reading_process = 0;
  // Last, so that its workers stop before what they read is destroyed.
  std::unique_ptr<scan_io::ReadAhead<Outcome, Scratch>> read_ahead;

  State(scan_io::Survey settled, const ScanOptions& options)
      : survey(std::move(settled)), strict(options.strict) {
    survey.info.warnings.assign(survey.warnings.begin(), survey.warnings.end());
  }
  ~State() { abandon_if_forked(); }

  // A forked child has none of the workers, so it can neither wait for them nor take their locks.
  void abandon_if_forked() {
    if (reading_process != getpid()) std::ignore = read_ahead.release();
  }

  void start() {
    const ScanInfo& info = survey.info;
    const std::size_t frame_bytes = std::size_t{5} * info.width * info.height +
                                    std::size_t{3} * info.color_width * info.color_height;
    // Two frames a thread keep each busy while the consumer waits for a slow one.
    const std::size_t window =
        std::clamp<std::size_t>(kReadAheadBytes / frame_bytes, 2, 2 * survey.threads + 2);
    reading_process = getpid();
    read_ahead = std::make_unique<scan_io::ReadAhead<Outcome, Scratch>>(
        survey.frames.size() - taken, survey.threads, window,
        [this, first = taken, pool = std::make_shared<PixelPool>(window)](std::size_t index,
                                                                          Scratch& scratch) {
          return read_frame(survey.reader, survey.frames[first + index], *pool, scratch);
        });
  }
};

Scan::Scan(std::unique_ptr<State> state) : state_(std::move(state)) {}
Scan::Scan(Scan&&) noexcept = default;
Scan& Scan::operator=(Scan&&) noexcept = default;
Scan::~Scan() = default;

const ScanInfo& Scan::info() const { return state_->survey.info; }

const std::vector<Message>& Scan::warnings() const { return state_->survey.warnings; }

const std::vector<FrameProblem>& Scan::problems() const { return state_->problems; }

std::optional<ScanFrame> Scan::next() {
  state_->abandon_if_forked();
  if (!state_->read_ahead) state_->start();
  while (std::optional<Outcome> outcome = state_->read_ahead->take()) {
    ++state_->taken;
    if (const std::optional<FrameProblem>& problem = outcome->problem) {
      if (state_->strict) throw Error(compose("{}: {}", problem->name, problem->cause));
      state_->problems.push_back(*problem);
    }
    if (outcome->frame) return std::move(outcome->frame);
  }
  return std::nullopt;
}

void io::FolderSource::keep_only(std::size_t first, std::size_t count) {
  std::vector<scan_io::SelectedFrame>& frames = scan_.state_->survey.frames;
  frames.erase(frames.begin(), frames.begin() + std::min(first, frames.size()));
  length_ = std::min(count, frames.size());
  frames.resize(length_);
}

void io::FolderSource::rewind() {
  scan_.state_->abandon_if_forked();
  scan_.state_->read_ahead.reset();
  scan_.state_->taken = 0;
  // The first frames are then decoded while loops are closed.
  scan_.state_->start();
}

std::vector<std::string> io::FolderSource::files() const {
  return scan_io::files_of_scan(scan_.state_->survey);
}

std::vector<double> io::FolderSource::timestamps() const {
  return scan_.state_->survey.reader.listing.timestamps();
}

bool io::FolderSource::has_y_up() const {
  return info().has_poses() ? scan_.state_->survey.poses_have_y_up : info().layout == "ICL-NUIM";
}

std::optional<std::array<double, 3>> io::FolderSource::up() const {
  return scan_.state_->survey.up;
}

std::vector<ScanFrame> io::FolderSource::sample(std::size_t count, bool unselected_too) const {
  const scan_io::Survey& survey = scan_.state_->survey;
  scan_io::FrameReader reader = survey.reader;
  reader.wants_color = false;
  const std::size_t total = unselected_too ? reader.listing.frames.size() : survey.frames.size();
  count = std::min(count, total);
  const auto pool = std::make_shared<PixelPool>(0);
  scan_io::ReadAhead<Outcome, Scratch> outcomes(
      count, survey.threads, count, [&](std::size_t index, Scratch& scratch) {
        const std::size_t place = (2 * index + 1) * total / (2 * count);
        return read_frame(reader,
                          unselected_too ? scan_io::SelectedFrame{place} : survey.frames[place],
                          *pool, scratch);
      });
  std::vector<ScanFrame> frames;
  while (std::optional<Outcome> outcome = outcomes.take()) {
    if (outcome->frame) frames.push_back(std::move(*outcome->frame));
  }
  return frames;
}

io::FolderSource::FolderSource(scan_io::Survey listed, const ScanOptions& options)
    : FolderSource(Scan(std::make_unique<Scan::State>(
          scan_io::settle_scan(std::move(listed), options), options))) {}

Scan open_scan(const std::filesystem::path& folder, const ScanOptions& options) {
  return Scan(
      std::make_unique<Scan::State>(scan_io::survey_scan(folder.string(), options), options));
}

}  // namespace voxweld
