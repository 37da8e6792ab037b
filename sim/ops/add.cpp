#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

int64_t input_multiplier(const Layer& layer, int input, int channel) {
  return layer.get<InputMultipliers>().values[input * layer.shape.channels + channel];
}

int64_t add_element(const Layer& layer, Operands operands, Position at) {
  return operands[0].centred(at) * input_multiplier(layer, 0, at.channel) +
         operands[1].centred(at) * input_multiplier(layer, 1, at.channel);
}

void add_float(const FloatLayer&, FloatInputs inputs, FloatTensor& output) {
  std::transform(inputs[0]->data(), inputs[0]->data() + output.size(), inputs[1]->data(), output.data(), std::plus{});
}

void check_add(const Layer& layer, Shapes, Formats) {
  require(std::ssize(layer.get<InputMultipliers>().values) == 2 * layer.shape.channels,
          "add needs two multipliers per channel");
}

std::vector<Bound> add_bounds(const Layer& layer, Shapes, Formats formats) {
  std::vector<Bound> bounds;
  for (int c = 0; c < layer.shape.channels; ++c) {
    bounds.push_back(sum_of(product_bound(input_multiplier(layer, 0, c), formats[0]),
                            product_bound(input_multiplier(layer, 1, c), formats[1])));
  }
  return bounds;
}

std::vector<Term> add_terms(const Layer& layer, Shapes, Position at) {
  return {{0, at, input_multiplier(layer, 0, at.channel)}, {1, at, input_multiplier(layer, 1, at.channel)}};
}

}  // namespace

const Operator ops::add{
    .name = "add",
    .kind = Operator::Kind::sums,
    .input_count = 2,
    .parameters = list_parameters<InputMultipliers>,
    .output_shape = same_shape,
    .run_float = add_float,
    .element = add_element,
    .check = check_add,
    .bounds = add_bounds,
    .terms = add_terms,
};

}  // namespace goldvec
