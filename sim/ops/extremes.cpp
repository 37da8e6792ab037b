// The larger or the smaller of two tensors, and the channel that is largest.

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

template <class Precedes>
void extreme_float(const FloatLayer&, FloatInputs inputs, FloatTensor& output) {
  for (size_t i = 0; i < output.size(); ++i)
    output.flat(i) = std::max(inputs[0]->flat(i), inputs[1]->flat(i), Precedes{});
}

template <class Precedes>
int64_t extreme_element(const Layer&, Operands operands, Position at) {
  return std::max(operands[0].value(at), operands[1].value(at), Precedes{});
}

template <class Precedes>
constexpr Operator extreme_operator(std::string_view name) {
  return {.name = name,
          .kind = Operator::Kind::moves,
          .input_count = 2,
          .output_shape = same_shape,
          .run_float = extreme_float<Precedes>,
          .element = extreme_element<Precedes>,
          .channel_source = same_channel_of_each};
}

template <class ValueOf>
int largest_channel(const Node& node, int channels, ValueOf value_of) {
  const bool takes_last = node.get<TieRule>().takes_last;
  int best = 0;
  for (int c = 1; c < channels; ++c) {
    if (value_of(c) > value_of(best) || (takes_last && value_of(c) == value_of(best))) best = c;
  }
  return best;
}

void argmax_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const int channels = shape_of(*inputs[0]).channels;
  for_each_position(layer.shape, [&](Position at) {
    const int best = largest_channel(layer, channels, [&](int c) { return (*inputs[0])(at.y, at.x, c); });
    output(at.y, at.x, 0) = static_cast<float>(best);
  });
}

int64_t argmax_element(const Layer& layer, Operands operands, Position at) {
  return largest_channel(layer, operands[0].shape().channels, [&](int c) {
    return operands[0].value({at.y, at.x, c});
  });
}

void check_argmax(const Layer& layer, Shapes inputs, Formats) {
  require(layer.quantization.holds(inputs[0].channels - 1), "its output, {}, cannot count {} channels",
          layer.quantization.name(), inputs[0].channels);
}

}  // namespace

NumberFormat index_format(int count) { return {count <= 1 << 8 ? 8 : count <= 1 << 16 ? 16 : 32, false}; }

const Operator ops::maximum = extreme_operator<std::less<>>("maximum");
const Operator ops::minimum = extreme_operator<std::greater<>>("minimum");

const Operator ops::argmax{
    .name = "argmax",
    .kind = Operator::Kind::own_rule,
    .parameters = list_parameters<TieRule>,
    .output_shape =
        [](const Node&, Shapes inputs) {
          return Shape{inputs[0].height, inputs[0].width, 1};
        },
    .run_float = argmax_float,
    .element = argmax_element,
    .check = check_argmax,
};

}  // namespace goldvec
