#include <functional>

#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/quantize/layer_quantizer.hpp"

namespace goldvec {
namespace {

int32_t add_element(const Layer& layer, Operands operands, Position at) {
  return operands[0].centred(at) * layer.input_multipliers[at.channel] +
         operands[1].centred(at) * layer.input_multipliers[layer.shape.channels + at.channel];
}

void add_float(const FloatLayer&, FloatInputs inputs, FloatTensor& output) {
  std::transform(inputs[0]->data(), inputs[0]->data() + output.size(), inputs[1]->data(), output.data(), std::plus{});
}

std::vector<Bound> add_bounds(const Layer& layer, std::span<const Shape>, std::span<const ByteType> types) {
  std::vector<Bound> bounds(layer.shape.channels);
  require(layer.input_multipliers.size() == 2 * bounds.size(), "add needs two multipliers per channel");
  for (size_t i = 0; i < layer.input_multipliers.size(); ++i) {
    const int64_t multiplier = layer.input_multipliers[i];
    require(multiplier >= 0, "an input multiplier is negative");
    const ByteType type = types[i / bounds.size()];
    bounds[i % bounds.size()].low += multiplier * (type.lowest() - type.zero_point);
    bounds[i % bounds.size()].high += multiplier * (type.highest() - type.zero_point);
  }
  return bounds;
}

std::vector<Term> add_terms(const Layer& layer, std::span<const Shape>, Position at) {
  return {{0, at, layer.input_multipliers[at.channel]},
          {1, at, layer.input_multipliers[layer.shape.channels + at.channel]}};
}

void quantize_add(const LayerQuantizer& quantizer, Layer& layer) {
  // Two 21-bit multipliers times 9-bit operands still fit the 32-bit sum.
  constexpr int kMultiplierBits = 21;
  const std::vector<double> outputs = quantizer.stage_scales();
  std::vector<double> ratios;
  for (const int input : {0, 1}) {
    for (size_t c = 0; c < outputs.size(); ++c) ratios.push_back(quantizer.input(input).scales[c] / outputs[c]);
  }
  const FixedPoint fixed = to_fixed_point(ratios, kMultiplierBits);
  layer.input_multipliers = fixed.multipliers;
  std::vector<double> steps = outputs;
  for (double& step : steps) step = std::ldexp(step, -fixed.shift);
  quantizer.fit_fixed_steps(steps, layer);
}

}  // namespace

const Operator ops::add{
    .name = "add",
    .input_count = 2,
    .output_shape = same_shape,
    .run_float = add_float,
    .element = add_element,
    .bounds = add_bounds,
    .terms = add_terms,
    .quantize = quantize_add,
};

}  // namespace goldvec
