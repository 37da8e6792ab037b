#include "classes.hpp"
#include "goldvec/sim/image/quantize_input.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::python {
namespace {

/// A field's value, or a view that `owner` keeps alive. Each kind of field has its own type, for the stubs.
template <class Scalar>
Scalar python_value(const Scalar* value, py::handle /*owner*/) {
  return *value;
}

py::str python_value(const std::string* text, py::handle /*owner*/) { return to_text(*text); }
std::string_view python_value(const Choice& choice, py::handle /*owner*/) { return choice.get(); }
std::vector<int32_t> python_value(ShortList list, py::handle /*owner*/) { return *list.values; }

py::typing::Tuple<int, py::ellipsis> python_value(const Tuple& tuple, py::handle /*owner*/) {
  py::list values;
  for (const int* value : tuple) values.append(*value);
  return py::tuple(values);
}

template <class Number>
py::array python_value(const std::vector<Number>* values, py::handle owner) {
  return view_of(py::dtype::of<Number>(), {std::ssize(*values)}, values->data(), owner);
}

/// Such a list has 32 bits unless it needs more, as in files.
py::array python_value(const std::vector<int64_t>* values, py::handle /*owner*/) {
  py::array copy = to_array(IntegerArray::of_constants(*values), {std::ssize(*values)});
  copy.attr("setflags")("write"_a = false);
  return copy;
}

py::array python_value(const ArrayField& array, py::handle owner) {
  Dimensions sides(array.sides.begin(), array.sides.end());
  if (sides.empty()) sides = {std::ssize(*array.values)};
  return view_of(dtype_of(array.values->storage()), sides, array.values->data(), owner);
}

/// What Python calls a field of the output stage. Those of its format would hide the output's own.
std::string stage_property(std::string_view name) {
  const bool is_of_format = name == "signed" || name == "zero_point" || name == "bits" || name == "narrow";
  return fmt::format("{}{}", is_of_format ? "stage_" : "", name);
}

/// Nothing if the layer has no such field.
std::optional<Field> find_property(const LayerHandle& self, const std::string& name, bool is_of_stage) {
  const Fields own = fields_of(*self.layer);
  if (const Field* field = find_field(own, name)) return *field;
  if (!self.stage && is_of_stage)
    throw py::attribute_error(fmt::format("{} has a list of its own in `steps`, and no {}", self.layer->name, name));
  for (const Field& field : self.stage ? fields_of(*self.stage) : Fields{}) {
    if (stage_property(field.name) == name) return field;
  }
  return std::nullopt;
}

/// `usual` gives the value for layers that lack the field, so its owner must live for ever.
void define_property(py::class_<LayerHandle>& type, const std::string& name, const Field& usual, bool is_of_stage) {
  if (py::hasattr(type, name.c_str())) return;
  const auto define = [&]<class Target>(const Target&) {
    const auto get = [name, usual, is_of_stage](const py::object& self) {
      const Field field = find_property(self.cast<const LayerHandle&>(), name, is_of_stage).value_or(usual);
      return python_value(std::get<Target>(field.target), self);
    };
    type.def_property_readonly(name.c_str(), get, usual.meaning);
  };
  std::visit(define, usual.target);
}

void define_fields(py::class_<LayerHandle>& type) {
  static StandardStage usual_stage;
  static std::array<Layer, kOperators.size()> usual_layers;
  for (size_t i = 0; i < kOperators.size(); ++i) usual_layers[i].op = kOperators[i];
  for (const Field& field : usual_stage.fields()) define_property(type, stage_property(field.name), field, true);
  for (Layer& layer : usual_layers) {
    for (const Field& field : layer.fields()) define_property(type, field.name, field, false);
  }
}

using Members = py::typing::Dict<py::str, py::object>;

Members to_dict(const Fields& fields, py::handle owner) {
  py::dict values;
  for (const Field& field : fields)
    std::visit([&](const auto& target) { values[field.name] = python_value(target, owner); }, field.target);
  return values;
}

py::typing::List<Members> steps_of(const py::object& self) {
  py::list list;
  for (const steps::Step& step : self.cast<const LayerHandle&>().layer->stage.steps) {
    py::dict entry("step"_a = step_name(step));
    entry.attr("update")(to_dict(step_fields(const_cast<steps::Step&>(step)), self));
    list.append(entry);
  }
  return list;
}

template <class Real>
py::array real_values(const py::array& integers, const Layer& layer) {
  Stacking stacking = located(layer.name, [&] { return stacking_of(integers, layer.shape); });
  stacking.is_flat = stacking.is_flat && stacking.batch;
  py::array_t<Real> result(stacking.dimensions(layer.shape));
  const std::span values(result.mutable_data(), static_cast<size_t>(result.size()));
  run_released([&, data = integers.data()] { dequantize(data, layer.quantization, values); });
  return result;
}

py::array dequantize_output(const LayerHandle& self, const py::object& output) {
  const Layer& layer = *self.layer;
  const py::array integers = integers_of(output, layer);
  return layer.quantization.bits <= 16 ? real_values<float>(integers, layer) : real_values<double>(integers, layer);
}

py::str layer_text(const LayerHandle& self) {
  const Layer& layer = *self.layer;
  const std::string stage = layer.op->accumulates() ? ": " + describe(layer.stage) : "";
  return to_text(fmt::format("<{} ({}){}>", layer.name, fmt::join(dimensions_of(layer.shape), ", "), stage));
}

}  // namespace

void define_layer(py::module_& module) {
  py::class_<LayerHandle> type(
      module, "Layer",
      "One layer of an integer model. Its arrays are read-only, and empty where the layer has no such thing.");
  type.def_property_readonly("name", [](const LayerHandle& self) { return to_text(self.layer->name); })
      .def_property_readonly(
          "op", [](const LayerHandle& self) { return self.layer->op->name; }, "input, conv, maxpool, add and so on.")
      .def_property_readonly(
          "format", [](const LayerHandle& self) { return self.layer->quantization.name(); },
          "Of the output: int8, uint4 and so on.")
      .def_property_readonly(
          "dtype", [](const LayerHandle& self) { return dtype_of(self.layer->storage()); },
          "Of the arrays that hold it.")
      .def_property_readonly("activation",
                             [](const LayerHandle& self) { return name_of(self.layer->stage.activation); })
      .def_property_readonly("steps", steps_of, "The output stage: each step's name and constants, in order.")
      .def_property_readonly(
          "accumulator",
          [](const py::object& self) {
            return to_dict(fields_of(self.cast<const LayerHandle&>().layer->accumulator), self);
          },
          "How products are added. With no bits and no product shift, the sum is exact.")
      .def_readonly("inputs", &LayerHandle::inputs, "The names of the layers that it reads.")
      .def_readonly("input_zero_points", &LayerHandle::input_zero_points)
      .def("dequantize", dequantize_output, "output"_a,
           "The real values that one output or a batch stands for: float32, or float64 past 16 bits.")
      .def("__repr__", layer_text);
  define_fields(type);
}

}  // namespace goldvec::python
