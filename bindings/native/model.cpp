#include "goldvec/golden/generate/generate.hpp"
#include "goldvec/golden/report/summaries.hpp"
#include "goldvec/sim/export/onnx.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "inputs.hpp"

namespace goldvec::python {
namespace {

using Self = const ModelHandle&;

int find(Self self, const LayerKey& key) {
  return key_text(key) == self->input().name ? 0 : self->find_layer(key_text(key));
}

LayerHandle layer_at(Self self, int index) { return {{self.shared, &self->layers[index]}, *self}; }

Arrays run(Self self, const py::object& input, const Meaning& input_as) {
  // The shortest way for the smallest calls.
  const bool ready = !input_as && self->input().quantization.is_signed &&
                     py::array_t<int8_t, py::array::c_style>::check_(input) &&
                     has_sides(py::reinterpret_borrow<py::array>(input), self->input().shape);
  const py::array bytes = ready ? py::reinterpret_borrow<py::array>(input) : input_bytes(self, input, input_as);
  const std::optional<size_t> count = batch_size(bytes, self->input().shape);
  const bool flat = bytes.ndim() < 3;
  Arrays arrays;
  std::vector<int8_t*> places;
  for (const int index : self.outputs) {
    const Layer& layer = self->layers[index];
    Dimensions dimensions{static_cast<py::ssize_t>(count.value_or(0)), layer.shape.height, layer.shape.width,
                          layer.shape.channels};
    if (flat) dimensions = {dimensions[0], static_cast<py::ssize_t>(layer.shape.size())};
    if (!count) dimensions.erase(dimensions.begin());
    py::array output(dtype_of(layer.quantization.is_signed), std::move(dimensions));
    places.push_back(static_cast<int8_t*>(output.mutable_data()));
    arrays[to_text(layer.name)] = output;
  }
  const std::span inputs(static_cast<const int8_t*>(bytes.data()), bytes.size());
  run_released([&] { self.engine().run(inputs, places); });
  return arrays;
}

Arrays run_all(Self self, const py::object& input, const Meaning& input_as, std::string_view engine) {
  const Tensor tensor = tensor_of(input_bytes(self, input, input_as), self->input());
  const bool fast = parse_name<EngineKind>(engine) == EngineKind::fast;
  return to_arrays(*self, released([&] {
    return fast ? self.engine().single().run(tensor, Keep::all_layers) : reference::run(*self, tensor);
  }));
}

py::array run_layer(Self self, const LayerKey& key, const std::vector<py::array>& inputs, bool accumulators) {
  const Layer& layer = self->layers[self->find_layer(key_text(key))];
  require(inputs.size() == layer.inputs.size(), "{} takes a list of {}", layer.name,
          counted(std::ssize(layer.inputs), "input"));
  Activations tensors(inputs.size());
  Inputs pointers;
  for (size_t i = 0; i < inputs.size(); ++i)
    pointers.push_back(&(tensors[i] = tensor_of(inputs[i], self->layers[layer.inputs[i]])));
  if (accumulators) return to_array(released([&] { return engine::accumulate(*self, layer, pointers); }));
  return to_array(released([&] { return engine::run_layer(*self, layer, pointers); }),
                  dtype_of(layer.quantization.is_signed));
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
          "path"_a, "Writes standard ONNX that gives the same bytes. Its tensors are channels first.")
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
          "In running order; the first is the input.")
      .def(
          "layer", [](Self self, const LayerKey& key) { return layer_at(self, find(self, key)); }, "name"_a,
          "By name or number.")
      .def("preprocess", input_bytes, "input"_a, py::kw_only(), input_as, "The input bytes for whatever `run` takes.")
      .def("run", run, "input"_a, py::kw_only(), input_as,
           "The network's outputs, by layer name.\n\n"
           "`input` is a picture (uint8), its file, real values or input bytes (int8); `input_as` is `real`, `pixels` "
           "or\n"
           "`integers`, where the type does not say. An array may have a first axis for a batch, and the outputs then\n"
           "have it too. A flat input gives flat outputs.")
      .def("run_all", run_all, "input"_a, py::kw_only(), input_as, "engine"_a = "fast",
           "Every layer's output for one input. The `reference` engine gives the same bits.")
      .def("run_layer", run_layer, "name"_a, "inputs"_a, py::kw_only(), "accumulators"_a = false,
           "One layer's output for these inputs, or its 32-bit sums before the bias.")
      .def(
          "decode",
          [](Self self, const Arrays& outputs, int height, int width, double least, double overlap, int most) {
            Activations tensors(self->size());
            for (const Head& head : self->heads) {
              const Layer& layer = self->layers[head.layer];
              require(outputs.contains(layer.name), "decoding needs the output of {}", layer.name);
              tensors[head.layer] = tensor_of(outputs[to_text(layer.name)], layer);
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
              return with_names(*self,
                                decoder.decode(self.engine().single().run(preprocess(*self, pixels)), pixels.shape));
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
