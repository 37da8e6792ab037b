#include "goldvec/sim/import/sums.hpp"

#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/quantize/layer_quantizer.hpp"

namespace goldvec::importing {
namespace {

/// Keeps a gain positive: a negative one negates its filter, and 0 empties it.
void multiply_channel(Sums& sums, size_t c, double factor) {
  if (factor != 0) sums.gains[c] *= std::abs(factor);
  if (factor > 0) return;
  require(sums.layer.is(ops::conv), "an average or a sum can be multiplied only by positive numbers");
  Weights& weights = sums.layer.edit<Weights>();
  const auto filter = static_cast<int>(c);
  const NumberFormat format = weights.format(filter);
  // Inverting the bits of the weights and of their zero point negates each difference, and cannot overflow.
  for (size_t i = weights.index(filter); i < weights.index(filter + 1); ++i)
    weights.values.set(i, factor == 0 ? format.zero_point : format.wrapped(~weights.values[i]));
  if (factor < 0) weights.zero_points[c] = static_cast<int32_t>(format.wrapped(~format.zero_point));
  sums.biases[c] = factor == 0 ? 0 : -sums.biases[c];
}

void set_biases(std::span<const double> biases, StandardStage& stage) {
  constexpr int kBits = steps::Scale::kFractionBits;
  for (size_t c = 0; c < biases.size(); ++c) {
    require(std::abs(biases[c]) < 0x1p62, "channel {}: the bias would be {:.3g}, which overflows 64 bits", c,
            biases[c]);
    const double whole = std::trunc(biases[c]);
    const int64_t fraction = std::llround(std::ldexp(biases[c] - whole, kBits));
    stage.bias.push_back(static_cast<int64_t>(whole) + (fraction >> kBits));
    stage.bias_fraction.push_back(static_cast<int32_t>(fraction & low_bits_mask(kBits)));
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

void set_slope(float slope, StandardStage& stage) {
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

/// Holds the stage's result within `limits`, by its overflow rule or by a table.
void set_limits(Bound limits, StandardStage& stage) {
  NumberFormat& format = stage.format;
  const NumberFormat whole{format.bits, format.is_signed, false, format.zero_point};
  if (format.is_signed && limits.low == -whole.highest() && limits.high == whole.highest()) {
    format = whole;
    stage.overflow = Overflow::symmetric;
    return;
  }
  if (limits.holds(format.range())) return;
  require(format.bits <= LookupTable::kMostBits, "a tensor of over {} bits cannot be clipped inside its range",
          LookupTable::kMostBits);
  const NumberFormat index{std::max(8, format.bits), format.is_signed};
  stage.table.resize(LookupTable::row_length(format), format.storage());
  for (int64_t entry = 0; entry < std::ssize(stage.table); ++entry)
    stage.table.set(entry, std::clamp(index.wrapped(entry), limits.low, limits.high));
}

}  // namespace

bool Sums::can_apply(const Operation& operation) const {
  return operation.is_leak_or_clamp() || (operation.is_affine() && slope == 1 && std::isinf(low) && std::isinf(high));
}

double Sums::real(size_t channel, int64_t sum) const {
  const double value = gains[channel] * (static_cast<double>(sum) + biases[channel]);
  return std::clamp<double>(value < 0 ? value * slope : value, low, high);
}

void Sums::apply(const Operation& operation, const Constant& operand) {
  if (!operation.has_operand()) {
    require(operation.low <= operation.high, "its limits must be in order");
    slope *= operation.slope;
    low = operation(low, 0.0F);
    high = operation(high, 0.0F);
    return;
  }
  const bool only_scales = form == Form::average && operation.kind == Operation::Kind::multiply && factor == 1 &&
                           operand.values.size() == 1 && operand.only() > 0;
  if (only_scales) {
    factor = static_cast<float>(operand.only());
    for (double& gain : gains) gain *= factor;
    is_in_floats = true;
    return;
  }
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

bool Sums::has_bytes_alone(const Grid& output) const {
  const bool has_wide_weights = layer.is(ops::conv) && weights_of(layer).bits > 8;
  return input.format.fits_a_byte() && output.format.fits_a_byte() && !has_wide_weights;
}

bool Sums::are_exact_in_floats(std::span<const Bound> bounds, const Grid& output) const {
  // A slope or a bias with a few fraction bits leaves that many fewer for the sum.
  const auto fraction_bits = [](double value) {
    int bits = 0;
    while (bits <= kFloatBits && std::ldexp(value, bits) != std::floor(std::ldexp(value, bits))) ++bits;
    return bits;
  };
  for (size_t c = 0; c < gains.size(); ++c) {
    const double reach = static_cast<double>(bounds[c].magnitude()) + std::abs(biases[c]);
    const bool fits = std::ldexp(reach, fraction_bits(biases[c]) + fraction_bits(slope)) <= 1 << kFloatBits;
    if (!fits || !is_power_of_two(gains[c]) || !is_power_of_two(output.scale(c))) return false;
  }
  return true;
}

std::vector<double> Sums::ratios(const Grid& output) const {
  std::vector<double> result;
  for (size_t c = 0; c < gains.size(); ++c) result.push_back(gains[c] / output.scale(c));
  return result;
}

std::pair<int32_t, int32_t> normalized_multiplier(double ratio, int bits) {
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

StandardStage stage_for(std::span<const double> ratios, const Arithmetic& arithmetic) {
  StandardStage stage;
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

bool allow_for_huge_biases(StandardStage& stage, std::span<const Bound> bounds, bool wraps) {
  bool found = false;
  for (size_t c = 0; c < bounds.size(); ++c) {
    // Products that come near overflow themselves get a wider accumulator.
    if (bounds[c].magnitude() > INT32_MAX / 16) continue;
    // No runtime has such a bias in 32 bits.
    if (!std::in_range<int32_t>(stage.bias[c])) continue;
    const int64_t safe = std::clamp<int64_t>(stage.bias[c], -INT32_MAX - bounds[c].low, INT32_MAX - bounds[c].high);
    found = found || safe != stage.bias[c];
    if (!wraps) stage.bias[c] = safe;
  }
  stage.bias_wraps = found && wraps;
  return found;
}

void empty_dead_filters(Sums& sums, std::span<const Bound> bounds, const Grid& output) {
  // This much of a step is below what float32 can add to a result.
  constexpr double kUnseen = 0x1p-26;
  for (size_t c = 0; sums.layer.is(ops::conv) && c < bounds.size(); ++c) {
    const double offset = sums.gains[c] * sums.biases[c];
    const double reach = sums.gains[c] * static_cast<double>(bounds[c].magnitude());
    if (reach > kUnseen * std::max<double>(output.scale(c), std::abs(offset))) continue;
    multiply_channel(sums, c, 0);
    sums.gains[c] = std::max<double>(output.scale(c), std::abs(offset) * 0x1p-12) * 0x1p-12;
    sums.biases[c] = offset / sums.gains[c];
  }
}

StandardStage complete_stage(Sums sums, StandardStage stage, const Grid& output) {
  require(sums.average != Average::over_cells, "this average must count its padding as cells");
  stage.format = output.format;
  // Only these rules do not care where 0 is.
  const bool slides = stage.rounding == Rounding::floor || stage.rounding == Rounding::ceil ||
                      stage.rounding == Rounding::half_up ||
                      (stage.rounding == Rounding::half_even && output.format.zero_point % 2 == 0);
  if (output.zero_point_first && output.format.zero_point != 0 && !slides) {
    require(sums.slope == 1, "a leaky ReLU cannot come before a zero point that is rounded too");
    for (size_t c = 0; c < sums.biases.size(); ++c)
      sums.biases[c] += static_cast<double>(output.format.zero_point) * output.scale(c) / sums.gains[c];
    stage.format.zero_point = 0;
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
  set_limits({output.level(sums.low), output.level(sums.high)}, stage);
  return stage;
}

void scale_in_doubles(const std::vector<double>& ratios, OutputStage& stage) {
  auto place = stage.steps.begin() + static_cast<ptrdiff_t>(stage.place_of<steps::Scale>().value());
  if (stage.activation == Activation::relu) {
    const std::vector<int32_t> zeros(ratios.size(), 0);
    place = stage.steps.insert(place, steps::Leak{{zeros, zeros}}) + 1;
  }
  *place = steps::ScaleFloat64{ratios};
}

Layer complete_layer(Sums sums, const StandardStage& stage, const Grid& output) {
  Layer layer = std::move(sums.layer);
  if (layer.is(ops::conv)) layer.edit<Weights>().scales = sums.gains;
  layer.stage = stage.steps();
  layer.quantization = output.quantization(layer.shape.channels);
  return layer;
}

}  // namespace goldvec::importing
