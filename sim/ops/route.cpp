#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

/// `shape_of_input(i)` spares the integer definition a list of shapes per element.
template <class ShapeOfInput>
ChannelSource locate_routed(const Node& node, ShapeOfInput shape_of_input, int channel) {
  for (int input = 0;; ++input) {
    const int slice = shape_of_input(input).channels / node.groups;
    if (channel < slice) return {input, node.group * slice + channel};
    channel -= slice;
  }
}

int64_t route_element(const Layer& layer, Operands operands, Position at) {
  const ChannelSource source = locate_routed(
      layer, [&](int i) { return operands[i].shape(); }, at.channel);
  return operands[source.input].value({at.y, at.x, source.channel});
}

ChannelSource route_source(const Node& node, Shapes inputs, int channel) {
  return locate_routed(
      node, [&](int i) { return inputs[i]; }, channel);
}

Shape route_shape(const Node& node, Shapes inputs) {
  require(node.group >= 0 && node.group < node.groups, "group_id {} is not among {} groups", node.group, node.groups);
  Shape shape{inputs[0].height, inputs[0].width, 0};
  for (const Shape& input : inputs) {
    require(input.height == shape.height && input.width == shape.width, "cannot join {} and {}", inputs[0].text(),
            input.text());
    require(input.channels % node.groups == 0, "{} groups do not divide {} channels", node.groups, input.channels);
    shape.channels += input.channels / node.groups;
    validate(shape);
  }
  return shape;
}

void route_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  float* next = output.data();
  for_each_position({layer.shape.height, layer.shape.width, 1}, [&](Position at) {
    for (const FloatTensor* input : inputs) {
      const size_t slice = input->shape(2) / layer.groups;
      next = std::copy_n(&(*input)(at.y, at.x, layer.group * slice), slice, next);
    }
  });
}

}  // namespace

const Operator ops::route{
    .name = "route",
    .kind = Operator::Kind::moves,
    .input_count = Operator::kAnyCount,
    .output_shape = route_shape,
    .run_float = route_float,
    .element = route_element,
    .channel_source = route_source,
};

}  // namespace goldvec
