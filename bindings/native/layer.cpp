#include "classes.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/ops/operator.hpp"

namespace goldvec::python {

void define_layer(py::module_& module) {
  py::class_<LayerHandle> type(
      module, "Layer",
      "One layer of an integer model. Its arrays are read-only views, and empty where the layer has no such thing.");
  const auto field = [&](const char* name, auto get, const char* doc) {
    type.def_property_readonly(
        name, [get](const LayerHandle& self) { return get(*self.layer); }, doc);
  };
  const auto list = [&](const char* name, auto get, const char* doc) {
    type.def_property_readonly(
        name,
        [get](const py::object& self) {
          const auto& values = get(*self.cast<const LayerHandle&>().layer);
          return view_of(py::dtype::of<std::decay_t<decltype(values[0])>>(), {std::ssize(values)}, values.data(), self);
        },
        doc);
  };
  using L = const Layer&;
  field(
      "name", [](L l) { return to_text(l.name); }, "");
  field(
      "op", [](L l) { return l.op->name; }, "input, conv, maxpool, add and so on.");
  field(
      "source_tensor", [](L l) { return to_text(l.source_tensor); }, "What an imported file calls the output.");
  field(
      "product", [](L l) { return name_of(l.stage.product); },
      "exact, gemmlowp or float32: how it is rounded before the shift.");
  field(
      "shape", [](L l) { return std::tuple(l.shape.height, l.shape.width, l.shape.channels); },
      "The output's rows, columns and channels.");
  field(
      "window", [](L l) { return std::pair(l.window.y.size, l.window.x.size); }, "Rows, columns.");
  field(
      "stride", [](L l) { return std::pair(l.window.y.stride, l.window.x.stride); }, "Rows, columns.");
  field(
      "padding",
      [](L l) {
        return std::tuple(l.window.y.pad_before, l.window.y.pad_after, l.window.x.pad_before, l.window.x.pad_after);
      },
      "Top, bottom, left, right.");
  field(
      "groups", [](L l) { return l.groups; }, "A convolution's groups, or the slices of a route's inputs.");
  field(
      "group", [](L l) { return l.group; }, "The slice that a route takes.");
  field(
      "zero_point", [](L l) { return l.quantization.zero_point; }, "Of the output.");
  field(
      "activation", [](L l) { return name_of(l.stage.activation); }, "");
  field(
      "rounding", [](L l) { return name_of(l.stage.rounding); }, "");
  field(
      "overflow", [](L l) { return name_of(l.stage.overflow); }, "");
  field(
      "bias_place", [](L l) { return name_of(l.stage.bias_place); }, "before or after the shift.");
  field(
      "activation_place", [](L l) { return name_of(l.stage.activation_place); }, "before or after the shift.");
  field(
      "negative_shift", [](L l) { return l.stage.negative_shift; }, "The extra shift of negative values.");
  field(
      "stage_zero_point", [](L l) { return l.stage.type.zero_point; },
      "What the output stage adds: `zero_point`, unless there is a table.");
  list(
      "scales", [](L l) -> auto& { return l.quantization.scales; },
      "A byte stands for scales[channel] * (byte - zero_point).");
  list(
      "weight_zero_points", [](L l) -> auto& { return l.weights.zero_points; }, "Per filter.");
  list(
      "input_multipliers", [](L l) -> auto& { return l.input_multipliers; },
      "An add's: per channel of the first input, then of the second.");
  list(
      "bias", [](L l) -> auto& { return l.stage.bias; }, "Per channel.");
  list(
      "multiplier", [](L l) -> auto& { return l.stage.multiplier; }, "Per channel.");
  list(
      "negative_multiplier", [](L l) -> auto& { return l.stage.negative_multiplier; },
      "Per channel, for negative values.");
  list(
      "shift", [](L l) -> auto& { return l.stage.shift; }, "Per channel.");
  list(
      "bias_fraction", [](L l) -> auto& { return l.stage.bias_fraction; }, "Per channel, in units of 2^-24.");
  list(
      "table", [](L l) -> auto& { return l.is(ops::lookup) ? l.table : l.stage.table; },
      "Output bytes, in rows of 256.");
  list(
      "origins", [](L l) -> auto& { return l.origins; }, "A shuffle's: the input element that each output copies.");
  list(
      "constants", [](L l) -> auto& { return l.constants; }, "A mean's or a softmax's.");
  type.def_readonly("inputs", &LayerHandle::inputs, "The names of the layers that it reads.")
      .def_readonly("input_zero_points", &LayerHandle::input_zero_points)
      .def_property_readonly(
          "weights",
          [](const py::object& self) {
            const Weights& weights = self.cast<const LayerHandle&>().layer->weights;
            return view_of(dtype_of(weights.is_signed), {weights.values.shape().begin(), weights.values.shape().end()},
                           weights.values.data(), self);
          },
          "Indexed filter, row, column, channel within the group.")
      .def(
          "dequantize",
          [](const LayerHandle& self, const py::object& bytes) {
            return to_array(dequantize(tensor_of(bytes, *self.layer), self.layer->quantization));
          },
          "output"_a, "The real values that this layer's output bytes stand for.")
      .def("__repr__", [](const LayerHandle& self) {
        const Layer& layer = *self.layer;
        return to_text(fmt::format("<{} ({}){}>", layer.name, fmt::join(dimensions_of(layer.shape), ", "),
                                   layer.op->accumulates() ? ": " + describe(layer.stage) : ""));
      });
}

}  // namespace goldvec::python
