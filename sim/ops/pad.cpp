// Surrounds a tensor with its zero point. A convolution keeps its own padding.

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

Position unpadded(const Node& node, Position at) {
  return {node.window.y.start(at.y), node.window.x.start(at.x), at.channel - ChannelPadding::of(node).before};
}

bool is_inside(Shape input, Position at) {
  return input.contains(at.y, at.x) && at.channel >= 0 && at.channel < input.channels;
}

Shape pad_shape(const Node& node, Shapes inputs) {
  const auto& [y, x] = node.window;
  require(node.window.taps() == 1 && y.stride == 1 && x.stride == 1, "pad has no window or stride");
  const auto [before, after] = ChannelPadding::of(node);
  require(std::min(before, after) >= 0 && std::max(before, after) <= kMaxSide, "it may add 0 to {} channels", kMaxSide);
  Shape shape = slide(node, inputs);
  shape.channels += before + after;
  return shape;
}

void pad_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  for_each_position(layer.shape, [&](Position at) {
    const Position from = unpadded(layer, at);
    output(at.y, at.x, at.channel) =
        is_inside(shape_of(*inputs[0]), from) ? (*inputs[0])(from.y, from.x, from.channel) : 0;
  });
}

int64_t pad_element(const Layer& layer, Operands operands, Position at) {
  const Position from = unpadded(layer, at);
  return is_inside(operands[0].shape(), from) ? operands[0].value(from) : layer.quantization.zero_point;
}

/// An added channel holds only zeros, so any scale will do for it.
ChannelSource padded_channel(const Node& node, Shapes inputs, int channel) {
  return {0, std::clamp(channel - ChannelPadding::of(node).before, 0, inputs[0].channels - 1)};
}

void check_pad(const Layer& layer, Shapes, Formats) {
  require(layer.quantization.holds(layer.quantization.zero_point), "it pads with a zero point outside its range");
}

}  // namespace

const Operator ops::pad{
    .name = "pad",
    .kind = Operator::Kind::moves,
    .parameters = list_parameters<ChannelPadding>,
    .output_shape = pad_shape,
    .run_float = pad_float,
    .element = pad_element,
    .check = check_pad,
    .channel_source = padded_channel,
};

}  // namespace goldvec
