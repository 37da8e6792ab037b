#include "goldvec/sim/quantize/layer_quantizer.hpp"
#include "goldvec/sim/ops/operators.hpp"

#include <cmath>

namespace goldvec {
namespace {

double slope_of(const FloatLayer& layer, const Arithmetic& arithmetic) {
  if (needs_table(layer.activation)) return 1;
  return -activate(layer.activation, arithmetic.leaky_slope.value_or(layer.leaky_slope), -1);
}

/// The user's own slope as a numerator and a shift, if it is such a fraction. It is then kept exactly.
std::optional<Factor> exact_slope(const FloatLayer& layer, const Arithmetic& arithmetic) {
  if (layer.activation != Activation::leaky || !arithmetic.leaky_slope) return std::nullopt;
  for (int bits = 0; bits <= kMostSlopeBits; ++bits) {
    const double numerator = std::ldexp(*arithmetic.leaky_slope, bits);
    if (numerator == std::floor(numerator)) return Factor{static_cast<int32_t>(numerator), bits};
  }
  return std::nullopt;
}

/// The low bits of each multiplier that stay 0, so that an exact slope times the multiplier is a whole number. Hardware
/// then gets the same bytes whether it reads the negative multiplier or applies the slope itself.
int bits_kept_for_slope(const FloatLayer& layer, const Arithmetic& arithmetic) {
  constexpr int kLeastLeft = 8;
  const auto slope = exact_slope(layer, arithmetic);
  const bool is_early = arithmetic.activation_place.value_or(arithmetic.bias_place) == Place::before;
  return slope && is_early && arithmetic.multiplier_bits - slope->shift >= kLeastLeft ? slope->shift : 0;
}

void fit_activation(const FloatLayer& layer, const Arithmetic& arithmetic, StandardStage& stage) {
  const double slope = slope_of(layer, arithmetic);
  const auto exact = exact_slope(layer, arithmetic);
  const auto [numerator, bits] = exact.value_or(to_slope(slope, stage.format.bits));
  const auto can_hold_slope = [&, unit = 1 << bits](int32_t multiplier) { return !exact || multiplier % unit == 0; };
  // A short multiplier has too few bits to hold the slope as well.
  const bool second_multiplier = stage.activation_place == Place::before &&
                                 *std::max_element(stage.multiplier.begin(), stage.multiplier.end()) >= 1 << 15 &&
                                 std::all_of(stage.multiplier.begin(), stage.multiplier.end(), can_hold_slope);
  stage.negative_shift = second_multiplier ? 0 : bits;
  for (const int32_t multiplier : stage.multiplier) {
    const double scaled = stage.activation_place == Place::before ? multiplier : 1;
    stage.negative_multiplier.push_back(to_int32(scaled * (second_multiplier ? slope : numerator), "leaky multiplier"));
  }
}

}  // namespace

int LayerQuantizer::free_bits() const { return arithmetic.multiplier_bits - bits_kept_for_slope(source, arithmetic); }

double LayerQuantizer::finest_ratio() const {
  const int bits_beyond_bytes = std::max(0, widths.weight_bits - 8) + std::max(0, input(0).bits - 8);
  return std::ldexp(1, -24 - bits_beyond_bytes);
}

bool LayerQuantizer::shifts_index_by_bias() const {
  return needs_table(source.activation) && source.is(ops::conv) && arithmetic.activations == Symmetry::symmetric &&
         !arithmetic.fix_points && widths.output_bits <= 8;
}

Quantization LayerQuantizer::stage_quantization() const {
  if (!needs_table(source.activation)) return scales.of(index);
  Range whole;
  for (const Distribution& channel : seen) whole.include(channel.range());
  if (arithmetic.overflow != Overflow::wrap) {
    const auto [low, high] = varying_part(source.activation);
    whole = {std::max(whole.low, low), std::min(whole.high, high)};
    // These functions come near x or above it, so a higher input would only be clipped at the output.
    const Quantization output = scales.of(index);
    const double top = output.scales[0] * static_cast<double>(output.highest() - output.zero_point);
    if (std::isinf(high)) whole.high = std::min(whole.high, top + kMostBelowIdentity);
  }
  Arithmetic of_index = arithmetic;
  if (shifts_index_by_bias()) of_index.activations = Symmetry::asymmetric;
  Quantization entries = cover(std::array{whole}, of_index, widths.output_bits);
  entries.scales.resize(source.shape.channels, entries.scales[0]);
  return entries;
}

void LayerQuantizer::fit_fixed_steps(std::span<const double> steps) const {
  if (arithmetic.multiplier_bits == 0 && !arithmetic.fix_points && !needs_table(source.activation)) {
    // The finest scales that one shift alone reaches.
    const std::vector<double> least = stage_scales();
    int shift = 0;
    for (size_t c = 0; c < steps.size(); ++c) shift = std::max(shift, portable::ceil_log2(least[c] / steps[c]));
    std::vector<double> reached;
    for (const double step : steps) reached.push_back(std::ldexp(step, shift));
    scales.widen(index, reached);
  }
  const Quantization rounded = stage_quantization();
  std::vector<double> ratios;
  for (size_t c = 0; c < steps.size(); ++c) ratios.push_back(steps[c] / rounded.scales[c]);
  // Without a multiplier this is 1, unless an earlier layer settled the scale; the result must then still be right.
  const FixedPoint fixed = to_fixed_point(ratios, arithmetic.multiplier_bits == 0 ? 24 : free_bits());
  stage.multiplier = fixed.multipliers;
  stage.shift.assign(steps.size(), fixed.shift);
  complete_stage(rounded);
}

/// Where all channels share one ratio of step to scale, a filter with large weights forces coarse steps on the rest,
/// unless its own output gets a coarser scale. This picks the ratio that adds the least noise in all.
void LayerQuantizer::balance_shared_ratio(std::span<const double> least, std::span<const double> noise) const {
  const std::vector<double> finest = stage_scales();
  const auto largest_ratio = [&](std::span<const double> outputs) {
    double ratio = finest_ratio();
    for (size_t c = 0; c < least.size(); ++c) ratio = std::max(ratio, least[c] / outputs[c]);
    return arithmetic.multiplier_bits == 0 ? power_of_two_above(ratio) : ratio;
  };
  std::vector<double> best = finest;
  double least_noise = std::numeric_limits<double>::infinity();
  for (int halvings = 0; halvings < 10; ++halvings) {
    // The margin keeps rounding error from tipping a ratio over its power of two.
    const double aim = std::ldexp(largest_ratio(finest), -halvings) * (1 - 1e-9);
    std::vector<double> outputs;
    for (const double step : least) outputs.push_back(step / aim);
    outputs = scales.widened(index, outputs);
    const double ratio = largest_ratio(outputs);
    double total = 0;
    for (size_t c = 0; c < least.size(); ++c)
      total += sensitivity[c] * std::pow(outputs[c], 2) * (1.0 / 12 + ratio * ratio * noise[c]);
    if (total >= least_noise) continue;
    least_noise = total;
    best = outputs;
  }
  scales.widen(index, best);
}

std::vector<double> LayerQuantizer::fit_free_steps(std::vector<double> least, std::span<const double> noise) const {
  // A dead filter must not get steps so fine that its bias overflows or its shift runs out.
  for (size_t c = 0; c < least.size(); ++c) least[c] = std::max(least[c], std::abs(source.bias[c]) * finest_ratio());
  const bool shift_per_channel = arithmetic.shifts == Granularity::channel;
  const bool ratio_per_channel =
      shift_per_channel || (arithmetic.scales == Granularity::channel && arithmetic.multiplier_bits > 0);
  if (!ratio_per_channel && !needs_table(source.activation) && !arithmetic.fix_points)
    balance_shared_ratio(least, noise);
  const Quantization rounded = stage_quantization();
  std::vector<double> ratios;
  for (size_t c = 0; c < least.size(); ++c) ratios.push_back(std::max(least[c] / rounded.scales[c], finest_ratio()));
  const double largest = *std::max_element(ratios.begin(), ratios.end());
  for (size_t c = 0; c < least.size(); ++c) {
    const double ratio = ratio_per_channel ? ratios[c] : largest;
    const int shift = longest_shift(shift_per_channel ? ratio : largest, free_bits());
    double multiplier = std::ceil(std::ldexp(ratio, shift));
    if (arithmetic.multiplier_bits == 0) multiplier = power_of_two_above(multiplier);
    stage.multiplier.push_back(to_int32(multiplier, "multiplier"));
    stage.shift.push_back(shift);
    least[c] = std::ldexp(multiplier, -shift) * rounded.scales[c];
  }
  complete_stage(rounded);
  return least;
}

void LayerQuantizer::set_biases(std::span<const double> biases, std::span<const double> steps) const {
  const Quantization rounded = stage_quantization();
  const std::vector<double>& outputs = rounded.scales;
  const double shift = shifts_index_by_bias() ? static_cast<double>(rounded.zero_point) * outputs[0] : 0;
  std::vector<double> counts;
  double unit = 1;
  for (size_t c = 0; c < biases.size(); ++c) {
    counts.push_back((biases[c] + shift) / (stage.bias_place == Place::before ? steps[c] : outputs[c]));
    if (arithmetic.fix_points)
      unit = std::max(unit, power_of_two_above(std::abs(counts[c]) / static_cast<double>(stage.format.highest())));
  }
  for (size_t c = 0; c < biases.size(); ++c)
    stage.bias[c] = round_real(std::round(counts[c] / unit) * unit, Rounding::floor);
}

void LayerQuantizer::complete_stage(const Quantization& rounded) const {
  stage.activation = source.activation;
  stage.bias_place = arithmetic.bias_place;
  stage.activation_place = arithmetic.activation_place.value_or(arithmetic.bias_place);
  stage.format = rounded.format();
  if (shifts_index_by_bias()) stage.format.zero_point = 0;
  stage.bias.assign(stage.shift.size(), 0);
  const int kept_bits = bits_kept_for_slope(source, arithmetic);
  for (int32_t& multiplier : stage.multiplier) multiplier <<= kept_bits;
  for (int32_t& shift : stage.shift) shift += kept_bits;
  fit_activation(source, arithmetic, stage);
  if (needs_table(source.activation)) fill_table(rounded);
}

void LayerQuantizer::fill_table(const Quantization& index_type) const {
  // As in TOSA, a table has at most 512 intervals, and is interpolated within them.
  constexpr int kMostIndexBits = 9;
  const Quantization output = scales.of(index);
  const int fraction_bits = stage.table_fraction_bits = std::max(0, index_type.bits - kMostIndexBits);
  const int index_bits = std::clamp(index_type.bits, 8, kMostIndexBits);
  stage.table.resize((size_t{1} << index_bits) + (fraction_bits > 0 ? 1 : 0), output.storage());
  const Overflow rule = arithmetic.overflow == Overflow::wrap ? Overflow::saturate : arithmetic.overflow;
  for (int64_t entry = 0; entry < std::ssize(stage.table); ++entry) {
    const int64_t value =
        fraction_bits > 0 ? index_type.lowest() + (entry << fraction_bits) : index_type.wrapped(entry);
    const double x = static_cast<double>(value - index_type.zero_point) * index_type.scales[0];
    const int64_t steps = std::llround(activate(source.activation, 0, x) / output.scales[0]);
    stage.table.set(entry, apply_overflow(steps + output.zero_point, rule, output));
  }
}

}  // namespace goldvec
