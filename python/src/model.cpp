#include "model.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/vector.h>

#include "calls.hpp"
#include "frame.hpp"
#include "voxweld/model.hpp"

namespace voxweld::python {
namespace {

nb::object export_texture(const Model& model) {
  const Texture& texture = model.texture;
  if (texture.empty()) return nb::none();
  return nb::make_tuple(
      texture.width, texture.height, nb::bytes(texture.jpeg.data(), texture.jpeg.size()),
      export_array<float>(texture.coordinates, {texture.coordinates.size(), 2}),
      export_array<std::int32_t>(texture.triangles, {texture.triangles.size(), 3}));
}

void add_frames(Keyframes& keyframes, const std::vector<const HeldFrame*>& frames) {
  for (const HeldFrame* held : frames) keyframes.add(held->frame, held->posed().camera_to_world);
}

}  // namespace

void bind_model(nb::module_& module) {
  module.attr("ALL_TRIANGLES") = kAllTriangles;
  module.attr("TEXTURE_SIZE") = ModelOptions().texture_size;
  nb::class_<Up>(module, "Up").def(nb::init<std::array<double, 3>>());
  nb::class_<ModelOptions>(module, "ModelOptions")
      .def(nb::init<>())
      .def_rw("min_weight", &ModelOptions::min_weight)
      .def_rw("min_component", &ModelOptions::min_component)
      .def_rw("transform", &ModelOptions::transform)
      .def_rw("up", &ModelOptions::up)
      .def_rw("crop", &ModelOptions::crop)
      .def_rw("object", &ModelOptions::object)
      .def_rw("triangles", &ModelOptions::triangles)
      .def_rw("texture_size", &ModelOptions::texture_size);
  nb::class_<Keyframes>(module, "Keyframes")
      .def(nb::init<const Volume&>())
      .def("add", add_frames, Unlocked())
      .def("size", &Keyframes::size, Unlocked());
  nb::class_<Model>(module, "Model")
      .def(nb::init<const Volume&, const Keyframes&, const ModelOptions&>(), Unlocked())
      .def("mesh", [](const Model& model) { return export_mesh(model.mesh); })
      .def("full_mesh", [](const Model& model) { return export_mesh(model.full_mesh); })
      .def("texture", export_texture)
      .def_ro("upright", &Model::upright)
      .def("save", &Model::save, nb::arg(), nb::arg().none(), Unlocked());
  module.def("find_upright", find_upright, nb::arg(), nb::arg().none(), Unlocked());
}

}  // namespace voxweld::python
