#include "planning.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "calls.hpp"
#include "voxweld/floor_plan.hpp"

namespace voxweld::python {
namespace {

using Points = nb::ndarray<const float, nb::shape<-1, 3>, nb::c_contig>;
using Corner = std::array<double, 3>;

struct HeldPoints {
  explicit HeldPoints(const Points& array)
      : input(array),
        points(static_cast<const Point*>(input.data()), input.shape(0)),
        memory(memory_of(input)),
        gpu(memory == Memory::cuda ? input.device_id() : -1) {}

  [[nodiscard]] nb::tuple exported(const FieldSamples& samples) const {
    return nb::make_tuple(export_array<float>(samples.distances, {points.size()}, gpu),
                          export_array<float>(samples.gradients, {points.size(), 3}, gpu));
  }

  Input input;
  std::span<const Point> points;
  Memory memory;
  int gpu;
};

nb::tuple query(const Volume& volume, const Points& points, std::uintptr_t stream) {
  const HeldPoints held(points);
  return held.exported(
      without_gil([&] { return volume.query(held.points, held.memory, as_stream(stream)); }));
}

nb::object occupancy(const Volume& volume, const Points& points, std::uintptr_t stream) {
  const HeldPoints held(points);
  return export_array<std::int8_t>(
      without_gil([&] { return volume.occupancy(held.points, held.memory, as_stream(stream)); }),
      {held.points.size()}, held.gpu);
}

nb::tuple clearance(const Volume& volume, const Points& points, std::uintptr_t stream,
                    double max_distance, bool unknown_is_free) {
  const HeldPoints held(points);
  return held.exported(without_gil([&] {
    return volume.clearance(held.points, {max_distance, unknown_is_free}, held.memory,
                            as_stream(stream));
  }));
}

nb::tuple clearance_grid(const Volume& volume, const Corner& low, const Corner& high,
                         double max_distance, bool unknown_is_free, int gpu) {
  const ClearanceGrid grid = without_gil([&] {
    return volume.clearance_grid(low, high, {max_distance, unknown_is_free}, memory_on(gpu));
  });
  const auto size = [&grid](int axis) { return static_cast<std::size_t>(grid.size[axis]); };
  return nb::make_tuple(export_array<float>(grid.distances, {size(2), size(1), size(0)}, gpu),
                        grid.origin);
}

nb::tuple mesh_updates(const Volume& volume, std::uint64_t since, double min_weight, int gpu) {
  const MeshUpdates updates =
      without_gil([&] { return volume.mesh_updates(since, min_weight, memory_on(gpu)); });
  nb::list changed;
  for (const auto& [key, mesh] : updates.changed)
    changed.append(nb::make_tuple(key, export_mesh(mesh, gpu)));
  return nb::make_tuple(updates.revision, updates.starts_over, changed, updates.removed);
}

auto fuse_points(Volume& volume, const Points& points, std::uintptr_t stream, const Pose& pose,
                 bool carve, bool remove) {
  const HeldPoints held(points);
  const FusionResult result = without_gil([&] {
    return remove ? volume.remove_points(held.points, pose, held.memory, as_stream(stream))
                  : volume.integrate_points(held.points, pose, {carve}, held.memory,
                                            as_stream(stream));
  });
  return std::pair(result.readings, result.dropped);
}

}  // namespace

void bind_planning(nb::module_& module, nb::class_<Volume>& volume) {
  module.attr("MAX_CLEARANCE") = ClearanceOptions().max_distance;
  module.attr("PLAN_HEIGHTS") =
      std::pair(FloorPlanOptions().min_height, FloorPlanOptions().max_height);
  volume.def("query", query)
      .def("occupancy", occupancy)
      .def("clearance", clearance)
      .def("clearance_grid", clearance_grid)
      .def("mesh_updates", mesh_updates)
      .def("fuse_points", fuse_points)
      .def(
          "erase",
          [](Volume& self, const Corner& low, const Corner& high, const Corner& center,
             double radius, bool outside) {
            self.erase({low, high, center, radius, outside});
          },
          Unlocked())
      .def(
          "save_floor_plan",
          [](const Volume& self, const std::filesystem::path& file, double min_height,
             double max_height, const std::optional<Corner>& up) {
            return save_floor_plan(
                self, file,
                {min_height, max_height, {}, up ? std::optional(Up{*up}) : std::nullopt});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), Unlocked());
}

}  // namespace voxweld::python
