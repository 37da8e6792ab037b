#include "goldvec/sim/float/convolve.hpp"
#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/quantize/weights.hpp"

namespace goldvec {
namespace {

int32_t conv_element(const Layer& layer, Operands operands, Position at) {
  const Operand& input = operands[0];
  const ByteType weight = layer.weights.type(at.channel);
  const int channels = layer.weights.group_channels();
  const int first_channel = at.channel / (layer.shape.channels / layer.groups) * channels;
  int32_t sum = 0;
  // Padding holds the zero point, so it adds nothing.
  for_each_tap(layer.window, input.shape, at, [&](int ky, int kx, int y, int x) {
    const int8_t* w = &layer.weights.values(at.channel, ky, kx, 0);
    const int8_t* in = input.bytes({y, x, first_channel});
    for (int c = 0; c < channels; ++c) sum += weight.centred(w[c]) * input.type.centred(in[c]);
  });
  return sum;
}

Shape conv_shape(const Node& node, std::span<const Shape> inputs) {
  Shape shape = slide(node, inputs);
  shape.channels = node.shape.channels;
  validate(shape);
  require(inputs[0].channels % node.groups == 0 && shape.channels % node.groups == 0,
          "{} groups do not divide {} inputs and {} filters", node.groups, inputs[0].channels, shape.channels);
  require(int64_t{shape.channels} * (inputs[0].channels / node.groups) <= kMaxElements / node.window.taps(),
          "the layer is over the limit of {} weights", kMaxElements);
  return shape;
}

std::vector<Bound> conv_bounds(const Layer& layer, std::span<const Shape> inputs, std::span<const ByteType> types) {
  const Weights& weights = layer.weights;
  const std::array expected{layer.shape.channels, layer.window.y.size, layer.window.x.size,
                            inputs[0].channels / layer.groups};
  require(std::equal(expected.begin(), expected.end(), weights.values.shape().begin(), std::cmp_equal<int, size_t>),
          "the weights are {}, not {}", fmt::join(weights.values.shape(), "x"), fmt::join(expected, "x"));
  require(std::ssize(weights.zero_points) == expected[0] && std::ssize(weights.scales) == expected[0],
          "the weights need one zero point and one scale per filter");
  const int64_t below = types[0].zero_point - types[0].lowest();
  const int64_t above = types[0].highest() - types[0].zero_point;
  std::vector<Bound> bounds;
  for (int filter = 0; filter < layer.shape.channels; ++filter) {
    const ByteType type = weights.type(filter);
    require(type.zero_point >= type.lowest() && type.zero_point <= type.highest(),
            "a weight zero point does not fit in a byte");
    const auto [positive, negative] = weight_sums(weights, filter);
    bounds.push_back({-positive * below - negative * above, positive * above + negative * below});
  }
  return bounds;
}

std::vector<Term> conv_terms(const Layer& layer, std::span<const Shape> inputs, Position at) {
  const int channels = layer.weights.group_channels();
  const int first_channel = at.channel / (layer.shape.channels / layer.groups) * channels;
  std::vector<Term> terms;
  for_each_tap(layer.window, inputs[0], at, [&](int ky, int kx, int y, int x) {
    for (int c = 0; c < channels; ++c) {
      terms.push_back({0,
                       {y, x, first_channel + c},
                       layer.weights.type(at.channel).centred(layer.weights.values(at.channel, ky, kx, c))});
    }
  });
  return terms;
}

}  // namespace

const Operator ops::conv{
    .name = "conv",
    .output_shape = conv_shape,
    .run_float = convolve,
    .element = conv_element,
    .bounds = conv_bounds,
    .terms = conv_terms,
    .quantize = quantize_convolution,
};

}  // namespace goldvec
