#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

int64_t avgpool_element(const Layer& layer, Operands operands, Position at) {
  int64_t sum = 0;
  for_each_tap(layer.window, operands[0].shape(), at, [&](int, int, int y, int x) {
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

std::vector<Bound> avgpool_bounds(const Layer& layer, Shapes, Formats formats) {
  std::vector<Bound> bounds(layer.shape.channels, product_bound(layer.window.taps(), formats[0]));
  return bounds;
}

std::vector<Term> avgpool_terms(const Layer& layer, Shapes inputs, Position at) {
  std::vector<Term> terms;
  for_each_tap(layer.window, inputs[0], at, [&](int, int, int y, int x) {
    terms.push_back({0, {y, x, at.channel}, 1});
  });
  return terms;
}

}  // namespace

const Operator ops::avgpool{
    .name = "avgpool",
    .kind = Operator::Kind::sums,
    .output_shape = slide,
    .run_float = avgpool_float,
    .element = avgpool_element,
    .bounds = avgpool_bounds,
    .terms = avgpool_terms,
};

}  // namespace goldvec
