// The average pools of other runtimes that are no sum followed by an output stage.

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

/// TFLite's: it divides by the cells inside the input, and leaves the zero point in.
int64_t mean_element(const Layer& layer, Operands operands, Position at) {
  int64_t sum = 0;
  int64_t cells = 0;
  for_each_tap(layer.window, operands[0].shape(), at, [&](int, int, int y, int x) {
    sum += operands[0].value({y, x, at.channel});
    ++cells;
  });
  return (sum + (sum > 0 ? cells : -cells) / 2) / std::max<int64_t>(cells, 1);
}

/// ONNX Runtime's: how its float sum rounds decides the ties. The constants are the input's scale, and 1 if padding
/// counts as cells.
int64_t float_mean_element(const Layer& layer, Operands operands, Position at) {
  const std::vector<double>& constants = layer.get<RealConstants>().values;
  float sum = 0;
  int cells = 0;
  for_each_tap(layer.window, operands[0].shape(), at, [&](int, int, int y, int x) {
    sum += static_cast<float>(constants[0]) * static_cast<float>(operands[0].centred({y, x, at.channel}));
    ++cells;
  });
  const Quantization& own = layer.quantization;
  const float mean = sum / static_cast<float>(constants[1] != 0 ? layer.window.taps() : cells);
  const float level = mean / static_cast<float>(own.scales[0]) + static_cast<float>(own.zero_point);
  return apply_overflow(round_real(level, Rounding::half_even), Overflow::saturate, own);
}

void check_mean(const Layer&, Shapes, Formats formats) {
  require(formats[0].bits <= 32, "mean takes values of up to 32 bits");
}

void check_float_mean(const Layer& layer, Shapes, Formats) {
  const std::vector<double>& constants = layer.get<RealConstants>().values;
  const auto is_scale = [](double scale) { return scale > 1e-30 && scale < 1e20; };
  require(constants.size() == 2 && is_scale(constants[0]) && is_scale(layer.quantization.scales[0]),
          "mean_float32 needs two constants, and scales that fit a float");
}

}  // namespace

const Operator ops::mean{
    .name = "mean",
    .kind = Operator::Kind::moves,
    .output_shape = slide_over_cells,
    .element = mean_element,
    .check = check_mean,
    .channel_source = same_channel,
};

const Operator ops::mean_float32{
    .name = "mean_float32",
    .kind = Operator::Kind::own_rule,
    .parameters = list_parameters<RealConstants>,
    .output_shape = slide_over_cells,
    .element = float_mean_element,
    .check = check_float_mean,
};

}  // namespace goldvec
