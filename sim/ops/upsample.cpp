#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

Position upsample_origin(const Node& node, Position at) {
  return {at.y / node.window.y.stride, at.x / node.window.x.stride, at.channel};
}

Shape upsample_shape(const Node& node, Shapes inputs) {
  const auto grow = [](int cells, int factor) {
    return static_cast<int>(std::min<int64_t>(int64_t{cells} * factor, INT32_MAX));
  };
  return {grow(inputs[0].height, node.window.y.stride), grow(inputs[0].width, node.window.x.stride),
          inputs[0].channels};
}

void upsample_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  for_each_position({layer.shape.height, layer.shape.width, 1}, [&](Position at) {
    const Position from = upsample_origin(layer, at);
    std::copy_n(&(*inputs[0])(from.y, from.x, 0), layer.shape.channels, &output(at.y, at.x, 0));
  });
}

}  // namespace

const Operator ops::upsample{
    .name = "upsample",
    .kind = Operator::Kind::moves,
    .output_shape = upsample_shape,
    .run_float = upsample_float,
    .element = [](const Layer& layer, Operands in, Position at) { return in[0].value(upsample_origin(layer, at)); },
    .channel_source = same_channel,
};

}  // namespace goldvec
