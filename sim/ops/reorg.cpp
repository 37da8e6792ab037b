#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

/// Darknet's mapping, which is not space-to-depth: it works on flat planar indices, so it mixes rows and channels.
Position reorg_origin(const Node& node, Shape in, Position at) {
  const int stride = node.window.x.stride;
  const int flat = (at.channel * node.shape.height + at.y) * node.shape.width + at.x;
  const int i = flat % in.width;
  const int j = flat / in.width % in.height;
  const int k = flat / in.width / in.height;
  const int planes = in.channels / (stride * stride);
  const int phase = k / planes;
  const int source = i * stride + phase % stride +
                     in.width * stride * (j * stride + phase / stride + in.height * stride * (k % planes));
  return {source / in.width % in.height, source % in.width, source / in.width / in.height};
}

Shape reorg_shape(const Node& node, Shapes inputs) {
  const Shape in = inputs[0];
  const int stride = node.window.x.stride;
  require(node.window.y.stride == stride && in.height % stride == 0 && in.width % stride == 0 &&
              in.channels % (stride * stride) == 0,
          "reorg by {} does not divide {}", stride, in.text());
  return {in.height / stride, in.width / stride, in.channels * stride * stride};
}

void reorg_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const Shape in = shape_of(*inputs[0]);
  for_each_position(layer.shape, [&](Position at) {
    output.flat(layer.shape.index(at)) = inputs[0]->flat(in.index(reorg_origin(layer, in, at)));
  });
}

}  // namespace

const Operator ops::reorg{
    .name = "reorg",
    .kind = Operator::Kind::moves,
    .output_shape = reorg_shape,
    .run_float = reorg_float,
    .element = [](const Layer& layer, Operands in,
                  Position at) { return in[0].value(reorg_origin(layer, in[0].shape(), at)); },
    .channel_source = any_channel,
};

}  // namespace goldvec
