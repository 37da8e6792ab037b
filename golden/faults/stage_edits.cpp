#include "goldvec/golden/faults/stage_edits.hpp"

#include <cmath>

#include "goldvec/sim/arithmetic/fixed_point.hpp"

namespace goldvec::edits {
namespace {

using steps::Bias;
using steps::Leak;
using steps::Narrow;
using steps::Offset;
using steps::Round;
using steps::Scale;

void insert(OutputStage& stage, size_t place, steps::Step step) {
  stage.steps.insert(stage.steps.begin() + static_cast<ptrdiff_t>(place), std::move(step));
}

/// Removes the first step of a kind, and returns it.
template <class Kind>
std::optional<Kind> take(OutputStage& stage) {
  const std::optional<size_t> place = stage.place_of<Kind>();
  if (!place) return std::nullopt;
  Kind step = std::get<Kind>(std::move(stage.steps[*place]));
  stage.steps.erase(stage.steps.begin() + static_cast<ptrdiff_t>(*place));
  return step;
}

size_t place_of_table(const OutputStage& stage) {
  const size_t end = stage.steps.size();
  return std::min(stage.place_of<steps::Lookup>().value_or(end), stage.place_of<steps::Interpolate>().value_or(end));
}

/// The stage's scaling step. A plain shift is first rewritten as one.
Scale* scale_of(OutputStage& stage) {
  const std::optional<size_t> shift = stage.place_of<Round>();
  if (stage.find<Scale>() == nullptr && shift && *shift < place_of_table(stage)) {
    const Round round = std::get<Round>(stage.steps[*shift]);
    const steps::Factors factors{std::vector(round.shifts.size(), 1), round.shifts};
    stage.steps[*shift] = Scale{factors, factors, round.rounding};
  }
  return stage.find<Scale>();
}

/// The place after the scaling step, and after any further rounding that follows it at once.
size_t end_of_scaling(const OutputStage& stage) {
  size_t place = stage.place_of<Scale>().value() + 1;
  while (place < stage.steps.size() && std::holds_alternative<Round>(stage.steps[place])) ++place;
  return place;
}

/// The product of two factors, as nearly as a multiplier holds it.
Factor times(Factor first, Factor second) {
  int64_t multiplier = int64_t{first.multiplier} * second.multiplier;
  int shift = first.shift + second.shift;
  for (; shift > 0 && (!std::in_range<int32_t>(multiplier) || shift > kLongestShift); --shift) multiplier /= 2;
  return {static_cast<int32_t>(multiplier), shift};
}

/// The same factor with a shift that is `bits` longer, if a multiplier holds that.
std::optional<Factor> lengthened(Factor factor, int bits) {
  const int64_t multiplier = int64_t{factor.multiplier} << std::min(bits, 32);
  if (!std::in_range<int32_t>(multiplier) || factor.shift + bits > kLongestShift) return std::nullopt;
  return Factor{static_cast<int32_t>(multiplier), factor.shift + bits};
}

template <class Change>
void change_factors(Scale& scale, Change change) {
  for (steps::Factors* factors : {&scale.positive, &scale.negative}) {
    for (size_t c = 0; c < factors->shifts.size(); ++c) factors->set(c, change((*factors)[c]));
  }
}

/// Takes the activation out of the stage, as a step of its own.
std::optional<Leak> take_slope(OutputStage& stage) {
  if (stage.find<Leak>() != nullptr) return take<Leak>(stage);
  Scale* scale = stage.find<Scale>();
  if (scale == nullptr || scale->negative == scale->positive) return std::nullopt;
  Leak leak{scale->negative, scale->rounding};
  for (size_t c = 0; c < leak.slope.shifts.size(); ++c) leak.slope.set(c, late_slope_of(stage, static_cast<int>(c)));
  scale->negative = scale->positive;
  return leak;
}

/// The place after the scaling, and after any bias that follows it.
size_t place_of_late_slope(const OutputStage& stage) {
  const size_t place = end_of_scaling(stage);
  return stage.place_of<Bias>() == place ? place + 1 : place;
}

void insert_slope_after_overflow(OutputStage& stage, Leak leak) {
  const size_t overflow = place_of_overflow(stage).value();
  const Narrow wrap{std::get<Narrow>(stage.steps[overflow]).format, Overflow::wrap};
  const bool has_early_zero_point = stage.place_of<Offset>().value_or(overflow) < overflow;
  const int64_t zero_point = has_early_zero_point ? stage.find<Offset>()->amount : 0;
  const std::vector<steps::Step> late{Offset{-zero_point}, std::move(leak), Offset{zero_point}, wrap};
  stage.steps.insert(stage.steps.begin() + static_cast<ptrdiff_t>(overflow) + 1, late.begin(), late.end());
}

}  // namespace

std::optional<size_t> place_of_overflow(const OutputStage& stage) {
  const size_t first = stage.place_of<Scale>().value_or(stage.place_of<Round>().value_or(0));
  for (size_t place = first < place_of_table(stage) ? first : 0; place < stage.steps.size(); ++place) {
    if (std::holds_alternative<Narrow>(stage.steps[place])) return place;
  }
  return std::nullopt;
}

bool is_unchanged(const OutputStage& edited, OutputStage original) {
  if (edited == original) return true;
  scale_of(original);
  return edited == original;
}

bool has_late_slope(const OutputStage& stage) { return stage.find<Leak>() != nullptr; }

bool has_slope(const OutputStage& stage) {
  if (const Leak* leak = stage.find<Leak>()) {
    const size_t channels = leak->slope.shifts.size();
    return leak->slope != steps::Factors{std::vector(channels, 1), std::vector(channels, 0)};
  }
  const Scale* scale = stage.find<Scale>();
  return scale != nullptr && scale->negative != scale->positive;
}

Factor late_slope_of(const OutputStage& stage, int channel) {
  if (const Leak* leak = stage.find<Leak>()) return leak->slope[channel];
  const Scale& scale = *stage.find<Scale>();
  const Factor positive = scale.positive[channel];
  const Factor negative = scale.negative[channel];
  const double ratio =
      std::ldexp(negative.multiplier, positive.shift - negative.shift) / std::max(1, positive.multiplier);
  const double slope = std::clamp(ratio, 0.0, 1.0);
  // A slope that the user gave may have more bits than goldvec's own.
  const double numerator = std::ldexp(slope, kMostSlopeBits);
  const std::optional<size_t> overflow = place_of_overflow(stage);
  const int output_bits = overflow ? std::get<Narrow>(stage.steps[*overflow]).format.bits : 64;
  if (numerator != std::floor(numerator) || numerator == 0) return to_slope(slope, output_bits);
  const int spare_bits = std::countr_zero(static_cast<uint32_t>(numerator));
  return {static_cast<int32_t>(numerator) >> spare_bits, kMostSlopeBits - spare_bits};
}

void round_twice(OutputStage& stage, int fraction_bits) {
  Scale* scale = scale_of(stage);
  if (scale == nullptr) return;
  scale->product = Product::exact;
  Round second{std::vector(scale->positive.shifts.size(), 0), scale->rounding};
  for (size_t c = 0; c < second.shifts.size(); ++c) {
    const auto long_enough = [&](Factor factor) {
      return lengthened(factor, std::max(0, fraction_bits - factor.shift));
    };
    const std::optional<Factor> positive = long_enough(scale->positive[c]);
    const std::optional<Factor> negative = long_enough(scale->negative[c]);
    if (!positive || !negative) continue;
    scale->positive.set(c, {positive->multiplier, positive->shift - fraction_bits});
    scale->negative.set(c, {negative->multiplier, negative->shift - fraction_bits});
    second.shifts[c] = fraction_bits;
  }
  insert(stage, stage.place_of<Scale>().value() + 1, std::move(second));
}

void round_as_gemmlowp(OutputStage& stage) {
  Scale* scale = scale_of(stage);
  if (scale == nullptr) return;
  scale->product = Product::gemmlowp;
  scale->rounding = Rounding::half_away;
  change_factors(*scale, [](Factor factor) {
    const int spare_bits =
        kGemmlowpBits - static_cast<int>(std::bit_width(static_cast<uint32_t>(std::abs(factor.multiplier))));
    return lengthened(factor, std::clamp(spare_bits, 0, kLongestShift - factor.shift)).value_or(factor);
  });
}

void shift_further(OutputStage& stage, int bits) {
  Scale* scale = scale_of(stage);
  for (size_t c = 0; scale != nullptr && c < scale->positive.shifts.size(); ++c) {
    const int change = std::max(bits, -scale->positive.shifts[c]);
    for (int32_t* shift : {&scale->positive.shifts[c], &scale->negative.shifts[c]})
      *shift = std::clamp(*shift + change, 0, kLongestShift);
  }
}

void use_first_channels_factors(OutputStage& stage) {
  const auto repeat_first = [](steps::Factors& factors) {
    for (size_t c = 1; c < factors.shifts.size(); ++c) factors.set(c, factors[0]);
  };
  if (Leak* leak = stage.find<Leak>()) repeat_first(leak->slope);
  Scale* scale = scale_of(stage);
  if (scale == nullptr) return;
  repeat_first(scale->positive);
  repeat_first(scale->negative);
}

void set_overflow(OutputStage& stage, Overflow rule) {
  if (const std::optional<size_t> place = place_of_overflow(stage))
    std::get<Narrow>(stage.steps[*place]).overflow = rule;
}

void move_bias(OutputStage& stage, BiasPlace place) {
  if (place == BiasPlace::nowhere || place == BiasPlace::before_shift) {
    std::optional<Bias> bias = take<Bias>(stage);
    if (bias && place == BiasPlace::before_shift) insert(stage, 0, *std::move(bias));
    return;
  }
  if (stage.find<Bias>() == nullptr || scale_of(stage) == nullptr) return;
  Bias bias = take<Bias>(stage).value();
  stage.find<Scale>()->bias_fraction.clear();
  if (place == BiasPlace::after_activation) {
    const size_t end = std::max(end_of_scaling(stage), has_late_slope(stage) ? *stage.place_of<Leak>() + 1 : 0);
    return insert(stage, end, std::move(bias));
  }
  std::optional<Leak> leak = take_slope(stage);
  const size_t first = stage.place_of<Scale>().value();
  const size_t end = end_of_scaling(stage);
  for (size_t c = 0; place == BiasPlace::shifted_apart && c < bias.values.size(); ++c)
    bias.values[c] =
        apply_steps(std::span(stage.steps).subspan(first, end - first), static_cast<int>(c), bias.values[c]);
  if (leak) insert(stage, end, *std::move(leak));
  insert(stage, end, std::move(bias));
}

void move_slope(OutputStage& stage, SlopePlace place) {
  if (scale_of(stage) == nullptr || (place == SlopePlace::after_overflow && !place_of_overflow(stage))) return;
  std::optional<Leak> leak = take_slope(stage);
  if (!leak) return;
  if (place == SlopePlace::before_bias) return insert(stage, 0, *std::move(leak));
  if (place == SlopePlace::after_shift) return insert(stage, place_of_late_slope(stage), *std::move(leak));
  if (place == SlopePlace::after_overflow) return insert_slope_after_overflow(stage, *std::move(leak));
  Scale& scale = *stage.find<Scale>();
  for (size_t c = 0; c < leak->slope.shifts.size(); ++c)
    scale.negative.set(c, times(scale.positive[c], leak->slope[c]));
}

void set_slope(OutputStage& stage, Factor slope, std::optional<Rounding> folded) {
  if (Leak* leak = stage.find<Leak>()) {
    for (size_t c = 0; c < leak->slope.shifts.size(); ++c) leak->slope.set(c, slope);
    return;
  }
  Scale* scale = scale_of(stage);
  for (size_t c = 0; scale != nullptr && c < scale->positive.shifts.size(); ++c) {
    const Factor own = scale->positive[c];
    const auto folded_in = [&] {
      return Factor{static_cast<int32_t>(scaled(own.multiplier, slope, *folded)), own.shift};
    };
    scale->negative.set(c, folded ? folded_in() : times(own, slope));
  }
}

void drop_zero_point(OutputStage& stage) {
  std::erase_if(stage.steps, [](const steps::Step& step) { return std::holds_alternative<Offset>(step); });
}

void add_zero_point_after_overflow(OutputStage& stage) {
  if (!place_of_overflow(stage) || stage.find<Offset>() == nullptr) return;
  const Offset zero_point = take<Offset>(stage).value();
  const size_t overflow = place_of_overflow(stage).value();
  insert(stage, overflow + 1, Narrow{std::get<Narrow>(stage.steps[overflow]).format, Overflow::wrap});
  insert(stage, overflow + 1, zero_point);
}

void skip_table(OutputStage& stage) { stage.steps.resize(place_of_table(stage)); }

}  // namespace goldvec::edits
