#include "goldvec/sim/image/input_spec.hpp"

#include "goldvec/sim/image/preprocess.hpp"

namespace goldvec {
namespace {

bool keeps_pixels(const Layer& input, const Intake& intake) {
  if (input.storage() != kPixelStorage || !input.shape.is_picture() || intake.bgr) return false;
  FloatTensor shades = make_tensor<float>({1, 256, input.shape.channels});
  for_each_position(shape_of(shades),
                    [&](Position at) { shades(0, at.x, at.channel) = static_cast<float>(at.x / 255.0); });
  const Tensor integers = quantize_input(scale_picture(shades, intake), input.quantization, intake);
  bool same = true;
  for_each_position(integers.shape(), [&](Position at) { same = same && integers.at(at) == at.x; });
  return same;
}

template <class LayerType>
InputSpecs specs_without_formats(const Graph<LayerType>& graph, std::optional<InputAs> stated) {
  InputSpecs specs;
  for (int i = 0; i < graph.input_count(); ++i) {
    const Node& input = graph.layers[i];
    specs.push_back({.shape = input.shape,
                     .order = graph.intakes[i].order,
                     .source_sides = graph.intakes[i].source_sides,
                     .stated = stated,
                     .name = input.name,
                     .source_tensor = input.source_tensor});
  }
  return specs;
}

}  // namespace

InputSpecs input_specs(const Network& network, std::optional<InputAs> stated) {
  return specs_without_formats(network, stated);
}

InputSpecs input_specs(const Model& model, std::optional<InputAs> stated) {
  InputSpecs specs = specs_without_formats(model, stated);
  for (int i = 0; i < model.input_count(); ++i) {
    const Layer& input = model.layers[i];
    specs[i].format = input.quantization.format();
    specs[i].own_storage = input.storage();
    specs[i].pixels_are_integers = keeps_pixels(input, model.intakes[i]);
  }
  return specs;
}

InputAs InputSpec::meaning_of(StoredAs type, bool has_input_shape) const {
  if (stated) {
    require(stated != InputAs::integers || format,
            "a float network has no integers yet; calibrate it with real values or pixels");
    return *stated;
  }
  const bool is_own_type = type == own_storage;
  if (type != kPixelStorage) {
    require(!is_own_type || format,
            "{} is the type of the quantized model's own input, whose scale is still to be found; if these are real "
            "values, give --input-as real, both here and wherever the model reads them",
            own_storage.name());
    return is_own_type ? InputAs::integers : InputAs::real;
  }
  const bool could_be_integers = is_own_type && has_input_shape;
  if (!shape.is_picture()) return could_be_integers ? InputAs::integers : InputAs::real;
  require(!could_be_integers || pixels_are_integers,
          "uint8 could be pixels or this model's input integers, which differ; give --input-as pixels or integers");
  return InputAs::pixels;
}

}  // namespace goldvec
