#include "job/live_view.hpp"

#include <chrono>
#include <nlohmann/json.hpp>
#include <utility>

#include "io/frame_source.hpp"

namespace voxweld::job {
namespace {

using Clock = std::chrono::steady_clock;
using Json = nlohmann::json;

constexpr std::chrono::milliseconds kPause{40};
constexpr std::chrono::milliseconds kMeshInterval{500};
constexpr int kPatienceSeconds = 30;
constexpr std::size_t kMostAnswerBytes = 1 << 16;

template <class T>
void append(std::string& bytes, const T* values, std::size_t count) {
  bytes.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

std::string patch_message(const PatchKey& key, const Mesh& mesh) {
  const auto size = [](const auto& array) { return static_cast<std::int32_t>(array.size()); };
  const std::array head{key[0], key[1], key[2], size(mesh.vertices), size(mesh.triangles)};
  std::string bytes;
  append(bytes, head.data(), head.size());
  append(bytes, mesh.vertices.data(), mesh.vertices.size());
  append(bytes, mesh.normals.data(), mesh.normals.size());
  append(bytes, mesh.triangles.data(), mesh.triangles.size());
  append(bytes, mesh.colors.data(), mesh.colors.size());
  return bytes;
}

}  // namespace

LiveView::LiveView(bool opens_window, const std::filesystem::path& recording,
                   const VolumeOptions& volume)
    : helper_("view", {opens_window ? "window" : "", recording.string()}),
      coarse_{.voxel_size = std::min(2 * volume.voxel_size, 1e6),
              .min_depth = volume.min_depth,
              // Coarser voxels would else take in readings that the result leaves out.
              .max_depth = volume.max_depth > 0
                               ? volume.max_depth
                               : std::max(2000 * volume.voxel_size, 2 * volume.min_depth),
              .device = "cpu",
              .threads = 1,
              .initial_blocks = 1024} {
  tell("", {});
  helper_.set_patience(kPatienceSeconds);
  thread_ = std::thread([this] {
    try {
      run();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
  });
}

LiveView::~LiveView() {
  helper_.hang_up();
  stop();
}

void LiveView::show(const ScanFrame& frame, TrackStatus status, const std::optional<Pose>& pose) {
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  news_.steps.push_back({frame.position, status, pose});
  if (pose) news_.newest.emplace(frame).camera_to_world = pose;
}

void LiveView::correct(Path path, Loops loops) {
  const std::lock_guard lock(mutex_);
  news_.correction.emplace(std::move(path), std::move(loops));
}

void LiveView::start_over() {
  const std::lock_guard lock(mutex_);
  news_.starts_over = true;
  news_.newest.reset();
  news_.correction.reset();
  for (Step& step : news_.steps) step.pose.reset();
}

void LiveView::finish(const Volume& volume, const Pose& world_from_volume, Path path, Loops loops) {
  stop();
  if (failure_) std::rethrow_exception(failure_);
  send(news_);
  tell("result", Json{{"world_from_mesh", world_from_volume.matrix()}}.dump());
  send({false, {}, {}, std::pair(std::move(path), std::move(loops))});
  std::uint64_t revision = 0;
  send_mesh(volume, revision);
  tell("close", "{}");
}

void LiveView::stop() {
  {
    const std::lock_guard lock(mutex_);
    ends_ = true;
  }
  wakes_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void LiveView::run() {
  Volume coarse(coarse_);
  std::uint64_t revision = 0;
  for (Clock::time_point next_mesh = Clock::now();;) {
    std::unique_lock lock(mutex_);
    if (wakes_.wait_for(lock, kPause, [this] { return ends_; })) return;
    const News news = std::exchange(news_, {});
    lock.unlock();
    send(news);
    if (news.starts_over) coarse.erase({});
    if (!news.newest) continue;
    try {
      // Carving lets the picture follow a path that has been corrected.
      io::fuse_into(coarse, news.newest->frame, news.newest->camera_to_world.value(),
                    {.carve = true});
    } catch (const OutOfMemory&) {
      coarse.erase({});
    } catch (const std::invalid_argument&) {
      continue;  // The run names it.
    }
    if (Clock::now() < next_mesh) continue;
    send_mesh(coarse, revision);
    next_mesh = Clock::now() + kMeshInterval;
  }
}

void LiveView::send(const News& news) const {
  const auto matrix = [](const std::optional<Pose>& pose) {
    return pose ? Json(pose->matrix()) : Json();
  };
  Json message = Json::object();
  if (news.starts_over) message["starts_over"] = true;
  for (const auto& [position, status, pose] : news.steps)
    message["steps"].push_back({position, to_string(status), matrix(pose)});
  if (news.newest && news.newest->frame.depth.channels == 1) {
    const Frame& frame = news.newest->frame;
    const auto [fx, fy, cx, cy] = frame.intrinsics;
    message["camera"] = {frame.depth.width, frame.depth.height, fx, fy, cx, cy};
  }
  if (news.correction) {
    Json& path = message["path"] = Json::array();
    for (const std::optional<Pose>& pose : news.correction->first)
      path.push_back(pose ? Json(pose->translation()) : Json());
    message["loops"] = news.correction->second;
  }
  if (!message.empty()) tell("news", message.dump());
}

void LiveView::send_mesh(const Volume& volume, std::uint64_t& revision) const {
  const MeshUpdates updates = volume.mesh_updates(revision);
  revision = updates.revision;
  if (updates.starts_over) tell("clear_mesh", "{}");
  for (const PatchKey& key : updates.removed) tell("patch", patch_message(key, {}));
  for (const auto& [key, mesh] : updates.changed) tell("patch", patch_message(key, mesh));
}

void LiveView::tell(const std::string& name, std::string_view payload) const {
  std::string answer;
  helper_.ask(name, kMostAnswerBytes, answer, payload);
}

}  // namespace voxweld::job
