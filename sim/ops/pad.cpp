// Surrounds a tensor with its zero point. A convolution keeps its own padding.

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

Position unpadded(const Node& node, Position at) {
  return {node.window.y.start(at.y), node.window.x.start(at.x), at.channel};
}

Shape pad_shape(const Node& node, Shapes inputs) {
  const auto& [y, x] = node.window;
  require(node.window.taps() == 1 && y.stride == 1 && x.stride == 1, "pad has no window or stride");
  return slide(node, inputs);
}

void pad_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  for_each_position(layer.shape, [&](Position at) {
    const Position from = unpadded(layer, at);
    const bool is_inside = shape_of(*inputs[0]).contains(from.y, from.x);
    output(at.y, at.x, at.channel) = is_inside ? (*inputs[0])(from.y, from.x, from.channel) : 0;
  });
}

int64_t pad_element(const Layer& layer, Operands operands, Position at) {
  const Position from = unpadded(layer, at);
  return operands[0].shape().contains(from.y, from.x) ? operands[0].value(from) : layer.quantization.zero_point;
}

void check_pad(const Layer& layer, Shapes, Formats) {
  require(layer.quantization.holds(layer.quantization.zero_point), "it pads with a zero point outside its range");
}

}  // namespace

const Operator ops::pad{
    .name = "pad",
    .kind = Operator::Kind::moves,
    .output_shape = pad_shape,
    .run_float = pad_float,
    .element = pad_element,
    .check = check_pad,
    .channel_source = same_channel,
};

}  // namespace goldvec
