#include "classes.hpp"
#include "goldvec/sim/decode/draw.hpp"
#include "goldvec/sim/image/preprocess.hpp"

namespace goldvec::python {

std::vector<NamedDetection> with_names(const NetworkInfo& network, std::span<const Detection> detections) {
  std::vector<NamedDetection> named;
  for (const Detection& each : detections) named.push_back({each, network.class_name(each.class_index)});
  return named;
}

void define_pictures(py::module_& module) {
  using Found = NamedDetection;
  const auto box = [](const Found& self) {
    return std::tuple(self.corner(0), self.corner(1), self.corner(2), self.corner(3));
  };
  py::class_<Found>(module, "Detection", "An object that was found, or one of a classifier's guesses.")
      .def_property_readonly("class_index", [](const Found& self) { return self.class_index; })
      .def_property_readonly("name", [](const Found& self) { return to_text(self.name); })
      .def_property_readonly("score", [](const Found& self) { return self.probability(); })
      .def_property_readonly("box", box, "x1, y1, x2, y2 in the source picture's pixels.")
      .def(
          "__eq__",
          [](const Found& self, const py::object& other) {
            return py::isinstance<Found>(other) && static_cast<const Detection&>(self) == other.cast<const Found&>();
          },
          "other"_a)
      .def(
          "__repr__",
          [](const Found& self) {
            return to_text(fmt::format("<{} {:.3f} at ({:.1f}, {:.1f}, {:.1f}, {:.1f})>", self.name, self.probability(),
                                       self.corner(0), self.corner(1), self.corner(2), self.corner(3)));
          })
      .def(py::pickle(
          [](const Found& self) { return std::tuple(self.class_index, self.score, self.box, py::bytes(self.name)); },
          [](const std::tuple<int32_t, int32_t, std::array<int32_t, 4>, py::bytes>& state) {
            const auto& [index, score, corners, name] = state;
            return Found{{index, score, corners}, name};
          }));

  module.def(
      "read_image", [](const fs::path& path) { return to_array(released([&] { return read_image(path); })); }, "path"_a,
      "A JPEG or PNG file as uint8 RGB, indexed row, column, channel.");
  module.def(
      "write_image",
      [](const fs::path& path, const py::object& source) {
        const InputGuard guard;
        Picture picture(source);
        run_released([&] { write_image(path, picture.copy()); });
      },
      "path"_a, "picture"_a, "Saves JPEG if the name says so, else PNG.");
  module.def(
      "letterbox",
      [](const py::object& source, int height, int width, std::string_view resize) {
        Picture picture(source);
        const Shape shape{height, width, 3};
        validate(shape);
        return to_array(released([&] { return fit_image(picture.pixels(), shape, parse_name<Resize>(resize)); }));
      },
      "picture"_a, "height"_a, "width"_a, "resize"_a = "letterbox",
      "A picture or its file as floats in 0..1, resized as Darknet does, bit for bit.");
  module.def(
      "draw",
      [](const py::object& source, const std::vector<Found>& found) {
        Picture picture(source);
        NetworkInfo labels;
        for (const Found& each : found) {
          require(each.class_index >= 0, "a class cannot be negative");
          labels.class_names.resize(std::max<size_t>(labels.class_names.size(), each.class_index + 1));
          labels.class_names[each.class_index] = each.name;
        }
        return to_array(released([&] {
          Image image = picture.copy();
          draw_detections(labels, std::vector<Detection>(found.begin(), found.end()), image);
          return image;
        }));
      },
      "picture"_a, "detections"_a, "A copy of the picture with each box, class and score drawn on it.");
}

}  // namespace goldvec::python
