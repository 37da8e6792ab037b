#include "goldvec/golden/faults/stage_rule.hpp"

#include <bit>

#include "goldvec/sim/quantize/layer_quantizer.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec {

int64_t StageRule::narrowed(int64_t sum) const {
  const int64_t limit = int64_t{1} << (sum_bits - 1);
  return sum_saturates ? std::clamp(sum, -limit, limit - 1) : sign_extend(sum, sum_bits);
}

std::pair<int32_t, int> late_slope_of(const OutputStage& stage, int channel) {
  const int32_t negative = stage.negative_multiplier[channel];
  if (stage.activation_place == Place::after) return {negative, stage.negative_shift};
  const double slope =
      std::min(std::ldexp(negative, -stage.negative_shift) / std::max(1, stage.multiplier[channel]), 1.0);
  // A slope that the user gave may have more bits than goldvec's own.
  const double numerator = std::ldexp(slope, kMostSlopeBits);
  if (numerator != std::floor(numerator) || numerator == 0) return to_slope(slope);
  const int spare_bits = std::countr_zero(static_cast<uint32_t>(numerator));
  return {static_cast<int32_t>(numerator) >> spare_bits, kMostSlopeBits - spare_bits};
}

FaultyStage::FaultyStage(const OutputStage& stage, int channel, const StageRule& rule)
    : stage_(&stage),
      channel_(channel),
      rule_(rule),
      rounding_(rule.rounding.value_or(stage.rounding)),
      overflow_(rule.overflow.value_or(stage.overflow)),
      bias_(rule.bias == StageRule::Bias::missing ? 0 : stage.bias[channel]) {
  using enum StageRule::Bias;
  using enum StageRule::Order;
  const int c = rule.first_channels_constants ? 0 : channel;
  const bool stored_early = stage.activation_place == Place::before;
  positive_ = {stage.multiplier[c], std::max(0, stage.shift[c] + rule.extra_shift)};
  const auto times_slope = [&](Factor slope) {
    Factor factor{positive_.multiplier * slope.multiplier, positive_.shift + slope.shift};
    // Products must stay within 64 bits.
    while (factor.multiplier > INT32_MAX || factor.shift > 62) factor = {factor.multiplier / 2, factor.shift - 1};
    return factor;
  };
  if (rule.slope) {
    late_slope_ = {rule.slope->numerator, rule.slope->bits};
    negative_ = rule.slope->folded ? Factor{rounding_shift(positive_.multiplier * late_slope_.multiplier,
                                                           late_slope_.shift, *rule.slope->folded),
                                            positive_.shift}
                                   : times_slope(late_slope_);
  } else if (stored_early) {
    negative_ = {stage.negative_multiplier[c], std::min(62, positive_.shift + stage.negative_shift)};
    const bool needs_slope = rule.order != as_stored || (rule.bias != in_place && rule.bias != missing);
    const auto [numerator, bits] = needs_slope ? late_slope_of(stage, c) : std::pair{0, 0};
    late_slope_ = {numerator, bits};
  } else {
    late_slope_ = {stage.negative_multiplier[c], stage.negative_shift};
    negative_ = times_slope(late_slope_);
  }
  if (rule.bias == in_place || rule.bias == missing)
    rule_.bias = stage.bias_place == Place::before ? before_shift : after_shift;
  const bool needs_late_activation = rule_.bias == after_shift || rule_.bias == shifted_apart;
  if (rule.order == as_stored)
    rule_.order = stored_early && !needs_late_activation ? activation_before_shift : activation_after_shift;
}

int64_t FaultyStage::scale(int64_t value, Factor factor) const {
  const Product kind = rule_.product.value_or(rule_.early_rounding_bits == 0 ? stage_->product : Product::exact);
  const int64_t product =
      multiply(value, factor.multiplier, factor.shift, kind) +
      (rule_.bias == StageRule::Bias::before_shift ? stage_->fraction_times(channel_, factor.multiplier) : 0);
  const bool gemmlowp = rule_.early_rounding_bits == StageRule::kGemmlowp;
  // gemmlowp's multiplier lies in [0.5, 1), and it rounds once after that product and once after the shift.
  const int kept = gemmlowp ? factor.shift - static_cast<int>(std::bit_width(static_cast<uint64_t>(factor.multiplier)))
                            : rule_.early_rounding_bits;
  if (kept <= 0 || kept > factor.shift)
    return rounding_shift(product, factor.shift, gemmlowp ? Rounding::half_up : rounding_);
  return rounding_shift(rounding_shift(product, factor.shift - kept, gemmlowp ? Rounding::half_up : rounding_), kept,
                        gemmlowp ? Rounding::half_away : rounding_);
}

/// `sum` already holds an early bias, and `bias` is any other.
int64_t FaultyStage::scale_and_activate(int64_t sum, int64_t bias) const {
  using enum StageRule::Order;
  const bool last = rule_.bias == StageRule::Bias::after_activation;
  if (rule_.bias == StageRule::Bias::shifted_apart) bias = scale(bias, positive_);
  if (rule_.order == activation_before_shift) return scale(sum, sum < 0 ? negative_ : positive_) + bias;
  if (rule_.order == activation_before_bias) {
    const int64_t early_bias = rule_.bias == StageRule::Bias::before_shift ? bias_ : 0;
    return scale(leak(sum - early_bias) + early_bias, positive_) + bias;
  }
  const int64_t value = scale(sum, positive_) + (last ? 0 : bias);
  return (rule_.order == activation_after_shift ? leak(value) : value) + (last ? bias : 0);
}

FaultyStage::Result FaultyStage::operator()(int64_t accumulator) const {
  const int64_t early_bias = rule_.bias == StageRule::Bias::before_shift ? bias_ : 0;
  int64_t sum = accumulator + early_bias;
  int64_t wraps = 0;
  if (rule_.sum_bits != 0) {
    const int64_t wide = rule_.sum_includes_bias ? sum : accumulator;
    const int64_t narrow = rule_.narrowed(wide);
    wraps = rule_.sum_saturates ? 0 : wide - narrow;
    sum += narrow - wide;
  }
  wraps += sum - sign_extend(sum, 32);
  const int64_t value = scale_and_activate(sign_extend(sum, 32), bias_ - early_bias);
  const int zero_point = rule_.drops_zero_point ? 0 : stage_->type.zero_point;
  const int early_zero_point = rule_.zero_point_after_overflow ? 0 : zero_point;
  const int64_t bounded = apply_overflow(value + early_zero_point, overflow_, stage_->type);
  const int64_t centred = bounded - early_zero_point;
  auto byte = static_cast<int8_t>(
      (rule_.order == StageRule::Order::activation_after_overflow ? leak(centred) : centred) + zero_point);
  if (!stage_->table.empty() && !rule_.skips_table) byte = stage_->table[static_cast<uint8_t>(byte)];
  return {rule_.with_stuck_bits(byte), wraps, overflow_ == Overflow::wrap ? value : bounded};
}

}  // namespace goldvec
