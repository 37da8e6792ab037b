#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/quantize/layer_quantizer.hpp"

namespace goldvec {
namespace {

int32_t avgpool_element(const Layer& layer, Operands operands, Position at) {
  int32_t sum = 0;
  for_each_tap(layer.window, operands[0].shape, at, [&](int, int, int y, int x) {
    sum += operands[0].centred({y, x, at.channel});
  });
  return sum;
}

void avgpool_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  for_each_position(layer.shape, [&](Position at) {
    float sum = 0;
    for_each_tap(layer.window, shape_of(*inputs[0]), at,
                 [&](int, int, int y, int x) { sum += (*inputs[0])(y, x, at.channel); });
    output(at.y, at.x, at.channel) = sum * (1 / static_cast<float>(layer.window.taps()));
  });
}

std::vector<Bound> avgpool_bounds(const Layer& layer, std::span<const Shape>, std::span<const ByteType> types) {
  const int64_t taps = layer.window.taps();
  const Bound bound{taps * (types[0].lowest() - types[0].zero_point),
                    taps * (types[0].highest() - types[0].zero_point)};
  std::vector<Bound> bounds(layer.shape.channels, bound);
  return bounds;
}

std::vector<Term> avgpool_terms(const Layer& layer, std::span<const Shape> inputs, Position at) {
  std::vector<Term> terms;
  for_each_tap(layer.window, inputs[0], at, [&](int, int, int y, int x) {
    terms.push_back({0, {y, x, at.channel}, 1});
  });
  return terms;
}

void quantize_avgpool(const LayerQuantizer& quantizer, Layer& layer) {
  std::vector<double> steps = quantizer.input(0).scales;
  for (double& step : steps) step /= layer.window.taps();
  quantizer.fit_fixed_steps(steps, layer);
}

}  // namespace

const Operator ops::avgpool{
    .name = "avgpool",
    .output_shape = slide,
    .run_float = avgpool_float,
    .element = avgpool_element,
    .bounds = avgpool_bounds,
    .terms = avgpool_terms,
    .quantize = quantize_avgpool,
};

}  // namespace goldvec
