#include "goldvec/sim/engine/wide/general_stage.hpp"

#include "goldvec/sim/engine/rounding_terms.hpp"

namespace goldvec::engine {
namespace {

/// Divides value * multiplier + extra by 2^shift. `kIsLong` if that product may need more than 62 bits.
template <bool kIsLong>
class Divider {
 public:
  Divider(Factor factor, Rounding rule, int64_t extra = 0)
      : multiplier_(factor.multiplier), shift_(factor.shift), extra_(extra) {
    if (shift_ == 0) return;
    const RoundingTerms terms = rounding_terms(rule);
    const int64_t half = int64_t{1} << (shift_ - 1);
    if_positive_ = terms.halves_positive * half + terms.nudge_positive;
    if_negative_ = terms.halves_negative * half + terms.nudge_negative;
    if_odd_ = terms.nudge_if_odd;
  }

  int64_t operator()(int64_t value) const {
    if (if_positive_ == if_negative_ && if_odd_ == 0) return floored(value, if_positive_);
    const int64_t below = floored(value, 0);
    return floored(value, (below < 0 ? if_negative_ : if_positive_) + (below & 1) * if_odd_);
  }

 private:
  int64_t floored(int64_t value, int64_t addend) const {
    if constexpr (!kIsLong) return (value * multiplier_ + extra_ + addend) >> shift_;
    // Schoolbook multiplication in digits of 32 bits.
    const int64_t low = static_cast<uint32_t>(value) * multiplier_ + extra_ + static_cast<uint32_t>(addend);
    const int64_t high = (value >> 32) * multiplier_ + (addend >> 32);
    if (shift_ >= 32) return (high + (low >> 32)) >> (shift_ - 32);
    return wrapping_add(high << (32 - shift_), low >> shift_);
  }

  int64_t multiplier_;
  int shift_;
  int64_t extra_;
  int64_t if_positive_ = 0;
  int64_t if_negative_ = 0;
  int64_t if_odd_ = 0;
};

/// Applies one step to every value of a block.
class StepRunner {
 public:
  StepRunner(const WideBlock& block, int value_bits) : block_(block), value_bits_(value_bits) {}

  void operator()(const steps::Bias& step) const {
    const int64_t* biases = &step.values[block_.first_channel];
    for_each_value([biases](int column, int64_t value) { return value + biases[column]; });
  }

  void operator()(const steps::Scale& step) const {
    for (int column = 0; column < block_.channels; ++column) {
      const int c = block_.first_channel + column;
      const int64_t fraction = step.bias_fraction.empty() ? 0 : step.bias_fraction[c];
      if (step.product == Product::exact) {
        divide(column, step.positive[c], step.negative[c], step.rounding, fraction);
      } else if (step.product == Product::gemmlowp) {
        round_twice(column, step.positive[c], step.negative[c], step.rounding);
      } else {
        multiply_floats(column, step.positive[c], step.negative[c], step.rounding);
      }
    }
  }

  void operator()(const steps::Round& step) const {
    for (int column = 0; column < block_.channels; ++column) {
      const Factor factor{1, step.shifts[block_.first_channel + column]};
      divide(column, factor, factor, step.rounding);
    }
  }

  void operator()(const steps::Leak& step) const {
    for (int column = 0; column < block_.channels; ++column)
      divide(column, Factor{}, step.slope[block_.first_channel + column], step.rounding);
  }

  void operator()(const steps::Offset& step) const {
    for_each_value([amount = step.amount](int, int64_t value) { return value + amount; });
  }

  void operator()(const steps::Narrow& step) const {
    const Bound kept = kept_range(step.overflow, step.format);
    if (step.overflow != Overflow::wrap)
      return for_each_value([kept](int, int64_t value) { return std::min(std::max(value, kept.low), kept.high); });
    const auto mask = static_cast<int64_t>(low_bits_mask(step.format.bits));
    for_each_value(
        [=](int, int64_t value) { return wrapping_add(wrapping_subtract(value, kept.low) & mask, kept.low); });
  }

  void operator()(const steps::ScaleFloat64& step) const {
    const double* factors = &step.factors[block_.first_channel];
    for_each_value(
        [factors](int column, int64_t value) { return std::llround(static_cast<double>(value) * factors[column]); });
  }

  void operator()(const steps::Lookup& step) const {
    step.entries.visit([&](auto entries) {
      for_each_value([entries](int, int64_t value) { return entries[static_cast<uint64_t>(value) % entries.size()]; });
    });
  }

  void operator()(const steps::Interpolate& step) const {
    const int64_t span = int64_t{1} << step.fraction_bits;
    const int64_t lowest = -static_cast<int64_t>(step.entries.size() / 2) * span;
    step.entries.visit([&](auto entries) {
      for_each_value([=, bits = step.fraction_bits](int, int64_t value) {
        const int64_t left = (value - lowest) >> bits;
        const int64_t right_share = value - lowest - left * span;
        return entries[left] * (span - right_share) + entries[left + 1] * right_share;
      });
    });
  }

  void operator()(const steps::Thresholds& step) const {
    std::vector<int64_t> sorted(step.sides[1]);
    for (int column = 0; column < block_.channels; ++column) {
      step.values.read((block_.first_channel + column) * sorted.size(), sorted);
      std::sort(sorted.begin(), sorted.end());
      for_column(column,
                 [&](int64_t value) { return std::upper_bound(sorted.begin(), sorted.end(), value) - sorted.begin(); });
    }
  }

 private:
  template <class Map>
  void for_each_value(Map map) const {
    const WideBlock block = block_;
    for (ptrdiff_t row = 0; row < block.rows; ++row) {
      int64_t* values = block.sums + row * block.pitch;
      for (int column = 0; column < block.channels; ++column) values[column] = map(column, values[column]);
    }
  }

  template <class Map>
  void for_column(int column, Map map) const {
    const WideBlock block = block_;
    int64_t* value = block.sums + column;
    for (int row = 0; row < block.rows; ++row, value += block.pitch) *value = map(*value);
  }

  template <bool kIsLong>
  void divide_as(int column, Factor positive, Factor negative, Rounding rule, int64_t fraction) const {
    const auto divider = [&](Factor factor) {
      return Divider<kIsLong>(factor, rule, fraction * factor.multiplier >> steps::Scale::kFractionBits);
    };
    // Indexing by the sign spares a branch that could not be predicted.
    const std::array by_sign{divider(positive), divider(negative)};
    for_column(column, [&](int64_t value) { return by_sign[value < 0 ? 1 : 0](value); });
  }

  void divide(int column, Factor positive, Factor negative, Rounding rule, int64_t fraction = 0) const {
    Bound multipliers{positive.multiplier, positive.multiplier};
    multipliers.include({negative.multiplier, negative.multiplier});
    if (value_bits_ + multipliers.signed_bits() <= 63)
      return divide_as<false>(column, positive, negative, rule, fraction);
    divide_as<true>(column, positive, negative, rule, fraction);
  }

  void round_twice(int column, Factor positive, Factor negative, Rounding rule) const {
    const auto both_halves = [&](Factor factor) {
      const int first = std::min<int>(factor.shift, kGemmlowpBits);
      return std::array{Divider<true>({factor.multiplier, first}, Rounding::half_up),
                        Divider<true>({1, factor.shift - first}, rule)};
    };
    const std::array by_sign{both_halves(positive), both_halves(negative)};
    for_column(column, [&](int64_t value) {
      const auto& [first, second] = by_sign[value < 0 ? 1 : 0];
      return second(first(value));
    });
  }

  void multiply_floats(int column, Factor positive, Factor negative, Rounding rule) const {
    const std::array multipliers{static_cast<float>(positive.multiplier), static_cast<float>(negative.multiplier)};
    const std::array dividers{Divider<true>({1, positive.shift}, rule), Divider<true>({1, negative.shift}, rule)};
    for_column(column, [&](int64_t value) {
      const size_t side = value < 0 ? 1 : 0;
      return dividers[side](static_cast<int64_t>(static_cast<float>(value) * multipliers[side]));
    });
  }

  WideBlock block_;
  int value_bits_;
};

/// The kernels add modulo 2^32 or 2^64. Wrapping once at the end equals wrapping after every addition.
void wrap_sums(const Layer& layer, const WideBlock& block) {
  const int unused_bits = 64 - layer.accumulator.bits;
  for (int column = 0; column < block.channels; ++column) {
    const int64_t start = layer.accumulator.starts_at_bias ? layer.stage.first_bias(block.first_channel + column) : 0;
    for (ptrdiff_t row = 0; row < block.rows; ++row) {
      int64_t& sum = block.sums[row * block.pitch + column];
      sum = (wrapping_add(sum, start) << unused_bits >> unused_bits) - start;
    }
  }
}

bool suits_the_kernel(const steps::Scale& scale, const WideBlock& block) {
  const auto has_negative = [&](const steps::Factors& factors) {
    const auto own = std::span(factors.multipliers).subspan(block.first_channel, block.channels);
    return std::any_of(own.begin(), own.end(), [](int32_t multiplier) { return multiplier < 0; });
  };
  const bool is_plain = scale.product == Product::exact && scale.bias_fraction.empty();
  return is_plain && rounding_terms(scale.rounding).nudge_if_odd == 0 && !has_negative(scale.positive) &&
         !has_negative(scale.negative);
}

/// Runs the first steps in one pass of vectors, if they are the usual ones. Returns those that are left.
std::span<const steps::Step> run_usual_steps(const Kernels& kernels, std::span<const steps::Step> list,
                                             const WideBlock& block) {
  if (list.size() < 2) return list;
  const auto* bias = std::get_if<steps::Bias>(list.data());
  const auto* scale = std::get_if<steps::Scale>(&list[1]);
  if (bias == nullptr || scale == nullptr || !suits_the_kernel(*scale, block)) return list;
  list = list.subspan(2);
  const auto* offset = list.empty() ? nullptr : std::get_if<steps::Offset>(list.data());
  if (offset != nullptr) list = list.subspan(1);
  Bound limits{INT64_MIN, INT64_MAX};
  const auto* narrow = list.empty() ? nullptr : std::get_if<steps::Narrow>(list.data());
  if (narrow != nullptr && narrow->overflow != Overflow::wrap) {
    limits = kept_range(narrow->overflow, narrow->format);
    list = list.subspan(1);
  }
  const auto own = [&](const steps::Factors& factors) {
    return WideScaleJob::Factors{&factors.multipliers[block.first_channel], &factors.shifts[block.first_channel]};
  };
  kernels.scale_wide({block.sums, block.pitch, block.rows, block.channels, &bias->values[block.first_channel],
                      own(scale->positive), own(scale->negative), rounding_terms(scale->rounding),
                      offset != nullptr ? offset->amount : 0, limits.low, limits.high});
  return list;
}

}  // namespace

void finish_block(const LayerSource& source, const WideBlock& block, const Destination& to) {
  const Layer& layer = source.layer;
  if (layer.accumulator.bits != 0 && !layer.accumulator.saturates()) wrap_sums(layer, block);
  const bool wants_sums = to.sums != nullptr;
  if (!wants_sums) {
    const StepRunner runner(block, layer.proven.stage_bits);
    for (const steps::Step& step : run_usual_steps(source.kernels, layer.stage.steps, block)) std::visit(runner, step);
  }
  visit_storage(wants_sums ? layer.sum_storage() : layer.storage(), [&]<class T>(T) {
    T* out = reinterpret_cast<T*>(wants_sums ? to.sums : to.bytes) + block.first_output;
    for (ptrdiff_t row = 0; row < block.rows; ++row, out += layer.shape.channels) {
      const int64_t* values = block.sums + row * block.pitch;
      std::transform(values, values + block.channels, out, [](int64_t value) { return static_cast<T>(value); });
    }
  });
}

}  // namespace goldvec::engine
