#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

Shape shuffle_shape(const Node& node, Shapes inputs) {
  validate(node.shape);
  const std::vector<int32_t>& origins = node.get<Origins>().values;
  const auto is_inside = [&](int32_t origin) { return origin >= 0 && std::cmp_less(origin, inputs[0].size()); };
  require(origins.size() == node.shape.size() && std::all_of(origins.begin(), origins.end(), is_inside),
          "a shuffle needs one origin, inside its input, for each element");
  return node.shape;
}

void shuffle_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const std::vector<int32_t>& origins = layer.get<Origins>().values;
  for (size_t i = 0; i < output.size(); ++i) output.flat(i) = inputs[0]->flat(origins[i]);
}

int64_t shuffle_element(const Layer& layer, Operands operands, Position at) {
  return operands[0].value(layer.get<Origins>().values[layer.shape.index(at)]);
}

}  // namespace

const Operator ops::shuffle{
    .name = "shuffle",
    .kind = Operator::Kind::moves,
    .parameters = list_parameters<Origins>,
    .output_shape = shuffle_shape,
    .run_float = shuffle_float,
    .element = shuffle_element,
    .channel_source = any_channel,
};

}  // namespace goldvec
