#include "goldvec/golden/generate/generate.hpp"
#include "goldvec/golden/report/summaries.hpp"
#include "goldvec/sim/export/onnx.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "inputs.hpp"

namespace goldvec::python {
namespace {

using Self = const ModelHandle&;

LayerHandle layer_at(Self self, int index) { return {{self.shared, &self->layers[index]}, *self}; }

/// How the arrays for a model's inputs hold their events. They must hold as many.
Stacking common_stacking(Self self, std::span<const py::array> inputs) {
  const Stacking first = stacking_of(inputs[0], self->layers[0].shape);
  for (size_t i = 1; i < inputs.size(); ++i) {
    const size_t count = stacking_of(inputs[i], self->layers[i].shape).count();
    require(count == first.count(), "{} has {} events, but {} has {}", self->layers[0].name, first.count(),
            self->layers[i].name, count);
  }
  return first;
}

/// The shortest way for the smallest calls.
bool is_ready(Self self, const py::object& input) {
  const Layer& first = self->layers[0];
  const bool takes_int8 = self->input_count() == 1 && first.quantization.is_signed && first.quantization.bits == 8;
  return takes_int8 && py::array_t<int8_t, py::array::c_style>::check_(input) &&
         has_sides(py::reinterpret_borrow<py::array>(input), first.shape);
}

Arrays run(Self self, const py::object& input, const Meaning& input_as) {
  const std::vector<py::array> inputs = !input_as && is_ready(self, input)
                                            ? std::vector{py::reinterpret_borrow<py::array>(input)}
                                            : input_integers(self, input, input_as);
  const Stacking stacking = common_stacking(self, inputs);
  std::vector<const int8_t*> sources;
  for (const py::array& array : inputs) sources.push_back(static_cast<const int8_t*>(array.data()));
  Arrays arrays;
  std::vector<int8_t*> places;
  for (const int index : self->outputs) {
    const Layer& layer = self->layers[index];
    py::array output(dtype_of(layer.storage()), stacking.dimensions(layer.shape));
    places.push_back(static_cast<int8_t*>(output.mutable_data()));
    arrays[to_text(layer.name)] = output;
  }
  run_released([&] { self.engine().run(stacking.count(), sources, places); });
  return arrays;
}

py::object preprocess_input(Self self, const py::object& input, const Meaning& input_as) {
  const std::vector<py::array> inputs = input_integers(self, input, input_as);
  if (inputs.size() == 1) return inputs[0];
  Arrays arrays;
  for (size_t i = 0; i < inputs.size(); ++i) arrays[to_text(self->layers[i].name)] = inputs[i];
  return arrays;
}

Arrays run_all(Self self, const py::object& input, const Meaning& input_as, std::string_view engine) {
  const bool fast = parse_name<EngineKind>(engine) == EngineKind::fast;
  const std::vector<py::array> inputs = input_integers(self, input, input_as);
  Stacking stacking = common_stacking(self, inputs);
  stacking.is_flat = stacking.is_flat && stacking.batch;
  require(stacking.count() > 0, "the batch of inputs is empty");
  Activations tensors(self->size());
  for (size_t i = 0; i < inputs.size(); ++i) tensors[i] = stacked_copy(inputs[i], self->layers[i]);
  run_released([&] {
    fast ? self.engine().run_all(stacking.count(), tensors) : reference::run_all(*self, stacking.count(), tensors);
  });
  return to_arrays(*self, std::move(tensors), stacking);
}

py::array run_layer(Self self, const LayerKey& key, const std::vector<py::array>& inputs, bool accumulators) {
  const Layer& layer = self->layers[self->find_layer(key_text(key))];
  require(inputs.size() == layer.inputs.size(), "{} takes a list of {}", layer.name,
          counted(std::ssize(layer.inputs), "input"));
  Activations tensors(inputs.size());
  Inputs pointers;
  for (size_t i = 0; i < inputs.size(); ++i) {
    tensors[i] = tensor_of(inputs[i], self->layers[layer.inputs[i]]);
    pointers.push_back(&tensors[i]);
  }
  if (accumulators) return to_array(released([&] { return engine::accumulate(*self, layer, pointers); }));
  return to_array(released([&] { return engine::run_layer(*self, layer, pointers); }));
}

Decoder decoder_for(Self self, const DecodeOptions& options) {
  require(!self->heads.empty(), "{} has no head to decode", self->name);
  return Decoder(*self, options);
}

}  // namespace

void define_model(py::module_& module) {
  const auto threshold = "threshold"_a = DecodeOptions{}.threshold;
  const auto nms = "nms"_a = DecodeOptions{}.overlap;
  const auto top = "top"_a = DecodeOptions{}.top;
  const auto input_as = "input_as"_a = py::none();
  py::class_<ModelHandle, std::shared_ptr<ModelHandle>>(
      module, "Model",
      "An integer model, from `quantize` or `Model.load`. It never changes, pickles, and may be shared by threads.")
      .def_static(
          "load", [](const fs::path& path) { return released([&] { return VectorsHandle(path).model; }); }, "path"_a,
          "From a model or vector file.")
      .def(
          "save",
          [](Self self, const fs::path& path) {
            const InputGuard guard(self->source_files);
            run_released([&] { save_model(path, *self); });
          },
          "path"_a, "Writes a model file.")
      .def(
          "save_onnx",
          [](Self self, const fs::path& path) {
            const InputGuard guard(self->source_files);
            run_released([&] { save_onnx(path, *self); });
          },
          "path"_a, "Writes standard ONNX that gives the same integers. Its tensors are channels first.")
      .def_property_readonly("name", [](Self self) { return to_text(self->name); })
      .def_property_readonly("class_names",
                             [](Self self) {
                               py::typing::List<py::str> names;
                               for (const std::string& name : self->class_names) names.append(to_text(name));
                               return names;
                             })
      .def_property_readonly(
          "layers",
          [](Self self) {
            std::vector<LayerHandle> layers;
            for (int i = 0; i < self->size(); ++i) layers.push_back(layer_at(self, i));
            return layers;
          },
          "In running order; the inputs come first.")
      .def_property_readonly(
          "inputs",
          [](Self self) {
            std::vector<std::string> names;
            for (const Layer& input : self->inputs()) names.push_back(input.name);
            return names;
          },
          "The inputs' names.")
      .def(
          "layer",
          [](Self self, const LayerKey& key) { return layer_at(self, self->find_layer_or_input(key_text(key))); },
          "name"_a, "By name or number.")
      .def("preprocess", preprocess_input, "input"_a, py::kw_only(), input_as,
           "The input integers for whatever `run` takes.")
      .def("run", run, "input"_a, py::kw_only(), input_as,
           "The network's outputs, by layer name.\n\n"
           "`input` is a picture (uint8), its file, real values or the input's own integers; or a dict of those by "
           "input.\n"
           "`input_as` is `real`, `pixels` or `integers`, where the type does not say. An array may have a first axis "
           "for\n"
           "a batch, and the outputs then have it too. A flat input gives flat outputs.")
      .def("run_all", run_all, "input"_a, py::kw_only(), input_as, "engine"_a = "fast",
           "Every layer's output, for one input or a batch. The `reference` engine gives the same bits.")
      .def("run_layer", run_layer, "name"_a, "inputs"_a, py::kw_only(), "accumulators"_a = false,
           "One layer's output for these inputs, or its sums before the bias.")
      .def(
          "decode",
          [](Self self, const Arrays& outputs, int height, int width, double least, double overlap, int most) {
            Activations tensors(self->size());
            for (const int index : self->head_layers()) {
              const Layer& layer = self->layers[index];
              require(outputs.contains(layer.name), "decoding needs the output of {}", layer.name);
              tensors[index] = tensor_of(outputs[to_text(layer.name)], layer);
            }
            return released([&] {
              return with_names(*self, decoder_for(self, {least, overlap, most}).decode(tensors, {height, width, 3}));
            });
          },
          "outputs"_a, "height"_a, "width"_a, py::kw_only(), threshold, nms, top,
          "Detections, best first, from the outputs for a picture of this size.")
      .def(
          "detect",
          [](Self self, const py::object& source, double least, double overlap, int most) {
            Picture picture(source);
            return released([&] {
              const Decoder decoder = decoder_for(self, {least, overlap, most});
              const ImageView pixels = picture.pixels();
              return with_names(
                  *self, decoder.decode(self.engine().single().run(list_of(preprocess(*self, pixels))), pixels.shape));
            });
          },
          "picture"_a, py::kw_only(), threshold, nms, top, "Detections, best first, for a picture or its file.")
      .def(
          "inspect",
          [](Self self, const std::optional<LayerKey>& layer) {
            return Result(layer ? render_layer(*self, self->find_layer(key_text(layer))) : render_model(*self));
          },
          "layer"_a = py::none(), "A table of the layers, or one layer's constants.")
      .def(
          "bench",
          [](Self self, double seconds, int batch, bool layers) {
            return Result(released([&] {
              return render_benchmark(*self, benchmark(*self, {{}, seconds, batch, layers}));
            }));
          },
          py::kw_only(), "seconds"_a = 2.0, "batch"_a = 0, "layers"_a = false, "Times the engine.")
      .def("_repr_html_", [](Self self) { return py::str(Result(render_model(*self)).attr("_repr_html_")()); })
      .def("__repr__", [](Self self) { return to_text(trim(render_summary(*self).text)); });
}

}  // namespace goldvec::python
