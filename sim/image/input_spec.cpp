#include "goldvec/sim/image/input_spec.hpp"

#include "goldvec/sim/image/preprocess.hpp"

namespace goldvec {
namespace {

bool keeps_pixels(const Model& model) {
  const Layer& input = model.input();
  if (input.quantization.is_signed || !input.shape.is_picture() || model.intake.bgr) return false;
  FloatTensor shades = make_tensor<float>({1, 256, input.shape.channels});
  for_each_position(shape_of(shades),
                    [&](Position at) { shades(0, at.x, at.channel) = static_cast<float>(at.x / 255.0); });
  const Tensor bytes = quantize_input(scale_picture(shades, model.intake), model);
  bool same = true;
  for_each_position(shape_of(bytes),
                    [&](Position at) { same = same && static_cast<uint8_t>(bytes(0, at.x, at.channel)) == at.x; });
  return same;
}

}  // namespace

InputSpec InputSpec::of(const Network& network, std::optional<InputAs> stated) {
  return {network.input().shape, network.intake.order, network.intake.source_sides, {}, false, stated};
}

InputSpec InputSpec::of(const Model& model, std::optional<InputAs> stated) {
  const Layer& input = model.input();
  return {input.shape, model.intake.order, model.intake.source_sides, input.quantization, keeps_pixels(model), stated};
}

InputAs InputSpec::meaning_of(StoredAs type, bool has_input_shape) const {
  if (stated) {
    require(stated != InputAs::integers || bytes,
            "a float network has no integers yet; calibrate it with real values or pixels");
    return *stated;
  }
  if (type == StoredAs::other) return InputAs::real;
  if (type == StoredAs::int8) {
    require(bytes.has_value(),
            "int8 is the type of the quantized model's own input, whose scale is still to be found; if these are real "
            "values, give --input-as real, both here and wherever the model reads them");
    return bytes->is_signed ? InputAs::integers : InputAs::real;
  }
  const bool is_own_type = bytes && !bytes->is_signed && has_input_shape;
  if (!shape.is_picture()) return is_own_type ? InputAs::integers : InputAs::real;
  require(!is_own_type || pixels_are_integers,
          "uint8 could be pixels or this model's input integers, which differ; give --input-as pixels or integers");
  return InputAs::pixels;
}

}  // namespace goldvec
