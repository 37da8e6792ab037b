#include "goldvec/sim/import/sums.hpp"

#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/quantize/layer_quantizer.hpp"

namespace goldvec::importing {
namespace {

/// Keeps a gain positive: a negative one negates its filter, and 0 empties it.
void multiply_channel(Sums& sums, size_t c, double factor) {
  if (factor != 0) sums.gains[c] *= std::abs(factor);
  if (factor > 0) return;
  require(sums.layer.is(ops::conv), "an average can be multiplied only by positive numbers");
  Weights& weights = sums.layer.weights;
  int32_t& zero_point = weights.zero_points[c];
  // Inverting the bits of the weights and of their zero point negates each difference, and cannot overflow.
  for (int8_t& byte : elements(weights.values).subspan(c * weights.filter_size(), weights.filter_size()))
    byte = static_cast<int8_t>(factor == 0 ? ~zero_point : ~byte);
  zero_point = weights.type(static_cast<int>(c)).value(static_cast<int8_t>(~zero_point));
  sums.biases[c] = factor == 0 ? 0 : -sums.biases[c];
}

void set_biases(std::span<const double> biases, OutputStage& stage) {
  constexpr int kBits = OutputStage::kFractionBits;
  for (size_t c = 0; c < biases.size(); ++c) {
    require(biases[c] >= INT32_MIN && biases[c] <= INT32_MAX,
            "channel {}: the bias would be {:.3g}, which overflows 32 bits", c, biases[c]);
    const int64_t fine = std::llround(std::ldexp(biases[c], kBits));
    stage.bias.push_back(static_cast<int32_t>(fine >> kBits));
    stage.bias_fraction.push_back(static_cast<int32_t>(fine & ((1 << kBits) - 1)));
  }
  if (*std::max_element(stage.bias_fraction.begin(), stage.bias_fraction.end()) == 0)
    return stage.bias_fraction.clear();
  stage.product = Product::exact;
  // The fraction shows only in a product that has fraction bits of its own.
  const auto widest = static_cast<uint32_t>(*std::max_element(stage.multiplier.begin(), stage.multiplier.end()));
  const int extra = std::clamp(30 - static_cast<int>(std::bit_width(widest)), 0,
                               62 - *std::max_element(stage.shift.begin(), stage.shift.end()));
  for (int32_t& multiplier : stage.multiplier) multiplier <<= extra;
  for (int32_t& shift : stage.shift) shift += extra;
}

void set_slope(float slope, OutputStage& stage) {
  stage.activation = slope == 1 ? Activation::linear : slope == 0 ? Activation::relu : Activation::leaky;
  const auto widest = static_cast<uint32_t>(*std::max_element(stage.multiplier.begin(), stage.multiplier.end()));
  const int spare_bits =
      (stage.product == Product::float32 ? kFloatBits : 31) - static_cast<int>(std::bit_width(widest));
  // A short multiplier needs more shift to hold the slope as well.
  if (stage.activation == Activation::leaky && spare_bits > 0)
    stage.negative_shift = to_fixed_point(std::array{double{slope}}, spare_bits).shift;
  for (const int32_t multiplier : stage.multiplier)
    stage.negative_multiplier.push_back(
        static_cast<int32_t>(std::llround(std::ldexp(double{slope} * multiplier, stage.negative_shift))));
}

void set_limits(int64_t lowest, int64_t highest, OutputStage& stage) {
  const ByteType type = stage.type;
  if (lowest == -127 && highest == 127) {
    stage.overflow = Overflow::symmetric;
  } else if (lowest > type.lowest() || highest < type.highest()) {
    for (int entry = 0; entry < 256; ++entry)
      stage.table.push_back(
          static_cast<int8_t>(std::clamp<int64_t>(type.value(static_cast<int8_t>(entry)), lowest, highest)));
  }
}

}  // namespace

void Sums::apply(const Operation& operation, const Constant& operand) {
  if (operation.kind == Operation::Kind::clamp || operation.kind == Operation::Kind::activate) {
    require(operation.slope > 0 && operation.slope <= 1 && operation.low <= operation.high,
            "the slope must lie in 0..1, and the limits in order");
    slope *= operation.slope;
    low = operation(low, 0.0F);
    high = operation(high, 0.0F);
    return;
  }
  require(slope == 1 && std::isinf(low) && std::isinf(high), "it follows an activation with no quantizer between them");
  const Dims channels{std::ssize(gains)};
  const Constant given = operand.broadcast(channels);
  const Constant reals = given.real();
  const Constant steps = given.scales ? given.scales->broadcast(channels) : Constant::scalar(0).broadcast(channels);
  for (size_t c = 0; c < gains.size(); ++c) {
    const auto [gain, offset] = operation.as_affine(reals.values[c]);
    require(std::isfinite(gain) && std::isfinite(offset), "a constant is a NaN or an infinity");
    multiply_channel(*this, c, gain);
    // A bias that was quantized to the accumulator's own step differs from it only by float rounding.
    const bool in_steps = std::abs(steps.values[c] / gains[c] - 1) < 1e-6;
    const double level =
        in_steps ? given.values[c] - given.zero_points->values[c % given.zero_points->values.size()] : 0;
    biases[c] += in_steps ? std::copysign(level, offset) : offset / gains[c];
    if (gain != 1 || form == Form::average) form = Form::altered;
  }
}

std::vector<double> Sums::ratios(const Grid& output) const {
  std::vector<double> result;
  for (size_t c = 0; c < gains.size(); ++c) result.push_back(gains[c] / output.scale(c));
  return result;
}

std::pair<int32_t, int32_t> normalized_multiplier(double ratio, int bits) {
  constexpr int kLongestShift = 62;
  require(ratio >= 0 && ratio < std::ldexp(1, bits - 1), "the scales have a ratio of {:.3g}, which no multiplier holds",
          ratio);
  int exponent = 0;
  int64_t multiplier = std::llround(std::ldexp(std::frexp(ratio, &exponent), bits));
  if (multiplier >> bits != 0) {
    multiplier /= 2;
    ++exponent;
  }
  return bits - exponent > kLongestShift ? std::pair{0, kLongestShift}
                                         : std::pair{static_cast<int32_t>(multiplier), bits - exponent};
}

OutputStage stage_for(std::span<const double> ratios, const Arithmetic& arithmetic) {
  OutputStage stage;
  stage.rounding = arithmetic.rounding;
  stage.overflow = arithmetic.overflow;
  stage.product = arithmetic.product;
  if (arithmetic.shifts == Granularity::layer && arithmetic.multiplier_bits > 0) {
    const FixedPoint fixed = to_fixed_point(ratios, arithmetic.multiplier_bits);
    stage.multiplier = fixed.multipliers;
    stage.shift.assign(ratios.size(), fixed.shift);
    return stage;
  }
  for (const double ratio : ratios) {
    const auto [multiplier, shift] = normalized_multiplier(ratio, std::max(arithmetic.multiplier_bits, 2));
    const bool shift_alone = arithmetic.multiplier_bits == 0;
    require(!shift_alone || std::ldexp(1, 1 - shift) == ratio,
            "the scales have a ratio of {:.6g}, which no shift gives", ratio);
    stage.multiplier.push_back(shift_alone ? 1 : multiplier);
    stage.shift.push_back(shift_alone ? shift - 1 : shift);
  }
  return stage;
}

bool allow_for_huge_biases(OutputStage& stage, std::span<const Bound> bounds, bool wraps) {
  bool found = false;
  for (size_t c = 0; c < bounds.size(); ++c) {
    // Products that come near overflow themselves are an error, which validation gives.
    if (bounds[c].magnitude() > INT32_MAX / 16) continue;
    const auto safe = static_cast<int32_t>(
        std::clamp<int64_t>(stage.bias[c], -INT32_MAX - bounds[c].low, INT32_MAX - bounds[c].high));
    found = found || safe != stage.bias[c];
    if (!wraps) stage.bias[c] = safe;
  }
  stage.bias_wraps = found && wraps;
  return found;
}

Layer complete_layer(Sums sums, OutputStage stage, const Grid& output) {
  require(sums.average != Average::over_cells, "this average must count its padding as cells");
  stage.type = output.type();
  // Only these rules do not care where 0 is.
  const bool slides = stage.rounding == Rounding::floor || stage.rounding == Rounding::ceil ||
                      stage.rounding == Rounding::half_up ||
                      (stage.rounding == Rounding::half_even && output.zero_point % 2 == 0);
  if (output.zero_point_first && output.zero_point != 0 && !slides) {
    require(sums.slope == 1, "a leaky ReLU cannot come before a zero point that is rounded too");
    for (size_t c = 0; c < sums.biases.size(); ++c)
      sums.biases[c] += static_cast<double>(output.zero_point) * output.scale(c) / sums.gains[c];
    stage.type.zero_point = 0;
  } else if (sums.low == 0) {
    sums.slope = 0;
    sums.low = -INFINITY;
  }
  for (size_t c = 1; c < output.scales.size(); ++c) {
    require(
        output.level(sums.low, c) == output.level(sums.low) && output.level(sums.high, c) == output.level(sums.high),
        "its limits differ from channel to channel");
  }
  set_biases(sums.biases, stage);
  set_slope(sums.slope, stage);
  set_limits(output.level(sums.low), output.level(sums.high), stage);
  Layer layer = std::move(sums.layer);
  if (layer.is(ops::conv)) layer.weights.scales = sums.gains;
  layer.stage = std::move(stage);
  layer.quantization = output.quantization(layer.shape.channels);
  return layer;
}

}  // namespace goldvec::importing
