#pragma once

#include <optional>

#include "goldvec/sim/arithmetic/output_stage.hpp"

namespace goldvec {

/// Ways in which hardware's output stage may depart from the model's. The default departs in none.
struct StageRule {
  enum class Bias {
    in_place,
    missing,
    before_shift,
    after_shift,       ///< the stored number, added to the shifted sum
    shifted_apart,     ///< sum and bias are each scaled and rounded, then added
    after_activation,  ///< the stored number, added last
  };
  enum class Order {
    as_stored,
    activation_before_bias,
    activation_before_shift,
    activation_after_shift,
    activation_after_overflow
  };

  /// A leaky slope of numerator / 2^bits.
  struct Slope {
    int32_t numerator;
    int bits;
    /// If set, the slope is multiplied into each channel's multiplier with this rounding.
    std::optional<Rounding> folded{};

    bool operator==(const Slope&) const = default;
  };

  static constexpr int kGemmlowp = -1;

  std::optional<Rounding> rounding{};
  std::optional<Overflow> overflow{};
  std::optional<Product> product{};
  int extra_shift = 0;
  int early_rounding_bits = 0;  ///< rounds first to this many fraction bits; or kGemmlowp
  int sum_bits = 0;             ///< if not 0, the finished sum wraps or saturates at this width
  bool sum_saturates = false;
  bool sum_includes_bias = false;
  Bias bias = Bias::in_place;
  Order order = Order::as_stored;
  std::optional<Slope> slope{};
  bool drops_zero_point = false;
  bool zero_point_after_overflow = false;
  bool first_channels_constants = false;
  bool skips_table = false;
  uint8_t stuck_high = 0;
  uint8_t stuck_low = 0;

  bool operator==(const StageRule&) const = default;
  /// `sum` in a register of `sum_bits`.
  int64_t narrowed(int64_t sum) const;
  int8_t with_stuck_bits(int8_t byte) const { return static_cast<int8_t>((byte | stuck_high) & ~stuck_low); }
};

/// The leaky slope, as a numerator and a shift, with which hardware would apply the activation after its shift.
std::pair<int32_t, int> late_slope_of(const OutputStage& stage, int channel);

/// One channel of an output stage under a rule.
class FaultyStage {
 public:
  struct Result {
    int8_t byte;
    /// Each rises with the accumulator. Where two accumulators agree on both, all between them give the same byte.
    int64_t wraps;
    int64_t level;

    bool operator==(const Result&) const = default;
  };

  /// Keeps a reference to `stage`.
  FaultyStage(const OutputStage& stage, int channel, const StageRule& rule);

  Result operator()(int64_t accumulator) const;

 private:
  struct Factor {
    int64_t multiplier;
    int shift;
  };

  int64_t scale(int64_t value, Factor factor) const;
  int64_t leak(int64_t value) const {
    return value < 0 ? rounding_shift(value * late_slope_.multiplier, late_slope_.shift, rounding_) : value;
  }
  int64_t scale_and_activate(int64_t sum, int64_t bias) const;

  const OutputStage* stage_;
  int channel_;
  StageRule rule_;
  Rounding rounding_;
  Overflow overflow_;
  int64_t bias_;
  Factor positive_{};
  Factor negative_{};    ///< for negative sums, if the activation is early
  Factor late_slope_{};  ///< for negative results, if it is late
};

}  // namespace goldvec
