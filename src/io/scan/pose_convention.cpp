#include "io/scan/pose_convention.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>
#include <utility>

#include "io/scan/files.hpp"
#include "io/scan/pose_file.hpp"
#include "io/scan/table.hpp"

namespace voxweld::scan_io {
namespace {

struct Aspect {
  bool PoseConvention::*member;
  std::string_view word;
  std::string_view opposite;
};

constexpr Aspect kAspects[] = {
    {&PoseConvention::world_to_camera, "world-to-camera", "camera-to-world"},
    {&PoseConvention::opengl, "opengl", "opencv"},
    {&PoseConvention::transposed, "transposed", {}},
    {&PoseConvention::w_first, "w-first", "w-last"}};

}  // namespace

Pose to_camera_to_world(Pose stored, const PoseConvention& convention) {
  if (convention.w_first) {
    const auto [w, x, y, z] = stored.quaternion();
    stored = Pose::from_quaternion(stored.translation(), {x, y, z, w});
  }
  if (convention.transposed) {
    std::array<double, 16> matrix = stored.matrix();
    for (const auto& [a, b] : {std::pair(1, 4), {2, 8}, {6, 9}}) std::swap(matrix[a], matrix[b]);
    stored = Pose::from_matrix(matrix);
  }
  if (convention.world_to_camera) stored = stored.inverse();
  if (convention.opengl) stored = with_axes(stored, {1, -1, -1}, {1, 1, 1});
  return stored;
}

std::string to_text(const PoseConvention& convention) {
  std::string text(convention.world_to_camera ? kAspects[0].word : kAspects[0].opposite);
  for (const Aspect& aspect : std::span(kAspects).subspan(1)) {
    if (convention.*aspect.member) text.append(",").append(aspect.word);
  }
  return text;
}

PoseConvention parse_pose_convention(std::string_view text) {
  PoseConvention convention;
  PoseConvention stated;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(',', start), text.size());
    std::string word = lower_case(text.substr(start, end - start));
    std::erase(word, ' ');
    const auto* const aspect = std::ranges::find_if(kAspects, [&](const Aspect& known) {
      return !word.empty() && (word == known.word || word == known.opposite);
    });
    if (aspect == std::end(kAspects) || std::exchange(stated.*aspect->member, true)) {
      throw std::invalid_argument(
          "expected a pose convention: with commas between them, any of camera-to-world or "
          "world-to-camera, opencv or opengl, transposed, and w-last or w-first; got " +
          quote(text));
    }
    convention.*aspect->member = word == aspect->word;
  }
  return convention;
}

}  // namespace voxweld::scan_io
