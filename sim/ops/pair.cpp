// How other runtimes add and multiply two tensors that are too wide for a table of every pair of values.

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

template <class Number>
Number apply_pair_function(PairFunction function, Number a, Number b) {
  if (function == PairFunction::multiply) return a * b;
  return function == PairFunction::add ? a + b : a - b;
}

int64_t limited_output(const Layer& layer, int64_t steps) {
  const Bound limits = layer.get<PairRule>().limits;
  const int64_t zero_point = layer.quantization.zero_point;
  return std::clamp(steps, limits.low - zero_point, limits.high - zero_point) + zero_point;
}

/// ONNX Runtime's and qonnx's: both inputs become float32, and the result is quantized again.
int64_t float_pair_element(const Layer& layer, Operands operands, Position at) {
  const auto& rule = layer.get<PairRule>();
  const auto real = [&](size_t i) {
    return static_cast<float>(operands[i].centred(at)) * static_cast<float>(rule.scales[i]);
  };
  const float result = apply_pair_function(rule.function, real(0), real(1));
  const float steps = result / static_cast<float>(layer.quantization.scales[at.channel]);
  return limited_output(layer, round_real(steps, Rounding::half_even));
}

/// TFLite's: each input is scaled and rounded, and so is their result.
int64_t fixed_pair_element(const Layer& layer, Operands operands, Position at) {
  const auto& rule = layer.get<PairRule>();
  const Rounding rounding = rule.product == Product::exact ? Rounding::half_up : Rounding::half_away;
  const auto rescaled = [&](size_t i, int64_t value) {
    return scaled(value, {rule.factors[2 * i], rule.factors[2 * i + 1]}, rounding, rule.product);
  };
  const int64_t first = sign_extend(rescaled(0, operands[0].centred(at) << rule.gain_bits), 32);
  const int64_t second = sign_extend(rescaled(1, operands[1].centred(at) << rule.gain_bits), 32);
  return limited_output(layer, rescaled(2, apply_pair_function(rule.function, first, second)));
}

void check_pair_limits(const Layer& layer) {
  const Bound limits = layer.get<PairRule>().limits;
  require(limits.low <= limits.high && layer.quantization.range().holds(limits),
          "its limits must be in order, and fit its output");
}

void check_float_pair(const Layer& layer, Shapes, Formats) {
  check_pair_limits(layer);
  const std::vector<double>& scales = layer.get<PairRule>().scales;
  require(scales.size() == 2 && std::isfinite(scales[0] + scales[1]), "pair_float32 needs two scales");
}

void check_fixed_pair(const Layer& layer, Shapes, Formats) {
  check_pair_limits(layer);
  const std::vector<int32_t>& factors = layer.get<PairRule>().factors;
  require(factors.size() == 6, "pair_fixed needs three multipliers and three shifts");
  for (const int32_t shift : {factors[1], factors[3], factors[5], layer.get<PairRule>().gain_bits})
    require(shift >= 0 && shift <= kLongestShift, "a shift must lie in 0..{}", kLongestShift);
}

}  // namespace

const Operator ops::pair_float32{
    .name = "pair_float32",
    .kind = Operator::Kind::own_rule,
    .input_count = 2,
    .parameters = list_parameters<PairRule>,
    .output_shape = same_shape,
    .element = float_pair_element,
    .check = check_float_pair,
};

const Operator ops::pair_fixed{
    .name = "pair_fixed",
    .kind = Operator::Kind::own_rule,
    .input_count = 2,
    .parameters = list_parameters<PairRule>,
    .output_shape = same_shape,
    .element = fixed_pair_element,
    .check = check_fixed_pair,
};

}  // namespace goldvec
