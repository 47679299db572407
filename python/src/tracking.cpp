#include "tracking.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "calls.hpp"
#include "frame.hpp"
#include "voxweld/slam.hpp"

namespace voxweld::python {
namespace {

template <class Tracker>
nb::tuple track(Tracker& tracker, const HeldFrame& held) {
  const TrackResult result =
      without_gil([&] { return tracker.track(held.frame, held.camera_to_world); });
  return nb::make_tuple(std::string(to_string(result.status)), result.camera_to_world,
                        result.inlier_share, result.residual, result.moving_share,
                        result.fusion.readings, result.fusion.dropped);
}

nb::list finish(Slam& slam) {
  nb::list segments;
  for (Segment& segment : without_gil([&] { return slam.finish(); }))
    segments.append(nb::make_tuple(std::move(segment.volume), segment.poses));
  return segments;
}

}  // namespace

void bind_tracking(nb::module_& module) {
  module.attr("SCANNER_CARVES") = ScannerOptions().carve;
  module.attr("FRAME_MEMORY") = SlamOptions().frame_memory;
  nb::class_<Scanner>(module, "Scanner")
      .def(
          "__init__",
          [](Scanner* self, Volume& volume, bool carve) { new (self) Scanner(volume, {carve}); },
          Unlocked())
      .def("track", track<Scanner>);
  nb::class_<Slam>(module, "Slam")
      .def(
          "__init__",
          [](Slam* self, Volume& volume, std::size_t frame_memory,
             const std::filesystem::path& folder) {
            new (self) Slam(volume, {frame_memory, folder});
          },
          Unlocked())
      .def("track", track<Slam>)
      .def("poses", &Slam::poses, Unlocked())
      .def("finish", finish);
}

}  // namespace voxweld::python
