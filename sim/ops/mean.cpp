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
/// counts as cells. A third says that the pool is not fused with its quantizer: it is a factor of the mean, and the
/// zero point is then added after the rounding.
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
  const auto scale = static_cast<float>(own.scales[0]);
  const int64_t level =
      constants.size() == 2
          ? round_real(mean / scale + static_cast<float>(own.zero_point), Rounding::half_even)
          : round_real(mean * static_cast<float>(constants[2]) / scale, Rounding::half_even) + own.zero_point;
  return apply_overflow(level, Overflow::saturate, own);
}

void mean_in_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  for_each_position(layer.shape, [&](Position at) {
    float sum = 0;
    float cells = 0;
    for_each_tap(layer.window, shape_of(*inputs[0]), at, [&](int, int, int y, int x) {
      sum += (*inputs[0])(y, x, at.channel);
      ++cells;
    });
    output(at.y, at.x, at.channel) = sum / cells;
  });
}

void check_mean(const Layer&, Shapes, Formats formats) {
  require(formats[0].bits <= 32, "mean takes values of up to 32 bits");
}

void check_float_mean(const Layer& layer, Shapes, Formats) {
  const std::vector<double>& constants = layer.get<RealConstants>().values;
  const bool has_constants = constants.size() == 2 || (constants.size() == 3 && fits_a_float(constants[2]));
  require(has_constants && fits_a_float(constants[0]) && fits_a_float(layer.quantization.scales[0]),
          "mean_float32 needs two or three constants, and scales that fit a float");
}

}  // namespace

const Operator ops::mean{
    .name = "mean",
    .kind = Operator::Kind::moves,
    .output_shape = slide_over_cells,
    .run_float = mean_in_float,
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
