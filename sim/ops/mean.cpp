// The average pools of other runtimes that are no sum followed by an output stage.

#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

/// TFLite's: it divides by the cells inside the input, and leaves the zero point in.
int32_t mean_element(const Layer& layer, Operands operands, Position at) {
  int64_t sum = 0;
  int64_t cells = 0;
  for_each_tap(layer.window, operands[0].shape, at, [&](int, int, int y, int x) {
    sum += operands[0].value({y, x, at.channel});
    ++cells;
  });
  return static_cast<int32_t>((sum + (sum > 0 ? cells : -cells) / 2) / std::max<int64_t>(cells, 1));
}

/// ONNX Runtime's: how its float sum rounds decides the ties. The constants are the input's scale, and 1 if padding
/// counts as cells.
int32_t float_mean_element(const Layer& layer, Operands operands, Position at) {
  float sum = 0;
  int cells = 0;
  for_each_tap(layer.window, operands[0].shape, at, [&](int, int, int y, int x) {
    sum += static_cast<float>(layer.constants[0]) * static_cast<float>(operands[0].centred({y, x, at.channel}));
    ++cells;
  });
  const Quantization& own = layer.quantization;
  const float mean = sum / static_cast<float>(layer.constants[1] != 0 ? layer.window.taps() : cells);
  const float level = mean / static_cast<float>(own.scales[0]) + static_cast<float>(own.zero_point);
  return static_cast<int32_t>(apply_overflow(round_real(level, Rounding::half_even), Overflow::saturate, own));
}

void check_float_mean(const Layer& layer, std::span<const ByteType>) {
  const auto is_scale = [](double scale) { return scale > 1e-30 && scale < 1e20; };
  require(layer.constants.size() == 2 && is_scale(layer.constants[0]) && is_scale(layer.quantization.scales[0]),
          "mean_float32 needs two constants, and scales that fit a float");
}

}  // namespace

const Operator ops::mean{
    .name = "mean",
    .output_shape = slide_over_cells,
    .element = mean_element,
    .channel_source = same_channel,
};

const Operator ops::mean_float32{
    .name = "mean_float32",
    .output_shape = slide_over_cells,
    .element = float_mean_element,
    .check = check_float_mean,
};

}  // namespace goldvec
