#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

Shape shuffle_shape(const Node& node, std::span<const Shape> inputs) {
  validate(node.shape);
  const auto is_inside = [&](int32_t origin) { return origin >= 0 && std::cmp_less(origin, inputs[0].size()); };
  require(node.origins.size() == node.shape.size() && std::all_of(node.origins.begin(), node.origins.end(), is_inside),
          "a shuffle needs one origin, inside its input, for each element");
  return node.shape;
}

void shuffle_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  for (size_t i = 0; i < output.size(); ++i) output.flat(i) = inputs[0]->flat(layer.origins[i]);
}

int32_t shuffle_element(const Layer& layer, Operands operands, Position at) {
  return operands[0].type.value(operands[0].tensor->flat(layer.origins[layer.shape.index(at)]));
}

}  // namespace

const Operator ops::shuffle{
    .name = "shuffle",
    .output_shape = shuffle_shape,
    .run_float = shuffle_float,
    .element = shuffle_element,
    .channel_source = any_channel,
};

}  // namespace goldvec
