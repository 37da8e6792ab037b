#include <limits>

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

int64_t maxpool_element(const Layer& layer, Operands operands, Position at) {
  const Operand& input = operands[0];
  int64_t largest = INT64_MIN;
  for_each_tap(layer.window, input.shape(), at, [&](int, int, int y, int x) {
    largest = std::max(largest, input.value({y, x, at.channel}));
  });
  return largest;
}

void maxpool_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const int channels = layer.shape.channels;
  for_each_position({layer.shape.height, layer.shape.width, 1}, [&](Position at) {
    float* largest = &output(at.y, at.x, 0);
    std::fill_n(largest, channels, std::numeric_limits<float>::lowest());
    for_each_tap(layer.window, shape_of(*inputs[0]), at, [&](int, int, int y, int x) {
      const float* cell = &(*inputs[0])(y, x, 0);
      for (int c = 0; c < channels; ++c) largest[c] = std::max(largest[c], cell[c]);
    });
  });
}

}  // namespace

const Operator ops::maxpool{
    .name = "maxpool",
    .kind = Operator::Kind::moves,
    .output_shape = slide_over_cells,
    .run_float = maxpool_float,
    .element = maxpool_element,
    .channel_source = same_channel,
};

}  // namespace goldvec
