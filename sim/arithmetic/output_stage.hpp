#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "goldvec/sim/arithmetic/activation.hpp"
#include "goldvec/sim/arithmetic/product.hpp"
#include "goldvec/sim/tensor/quantization.hpp"

namespace goldvec {

enum class Overflow { saturate, symmetric, wrap };
constexpr auto names(Overflow) { return name_list("saturate", "symmetric", "wrap"); }

/// Where a step stands relative to the rounding shift.
enum class Place { before, after };
constexpr auto names(Place) { return name_list("before", "after"); }

/// How an accumulator becomes a byte. Each vector but `table` has one entry per output channel.
struct OutputStage {
  std::vector<int32_t> bias;
  std::vector<int32_t> multiplier;
  std::vector<int32_t> shift;
  /// Negative values take this multiplier and `negative_shift` more bits of shift: leaky ReLU, or ReLU if 0.
  std::vector<int32_t> negative_multiplier;
  int32_t negative_shift = 0;
  /// Names what `negative_multiplier` or `table` computes. The arithmetic never reads it.
  Activation activation = Activation::linear;
  Place bias_place = Place::before;
  Place activation_place = Place::before;
  Rounding rounding = Rounding::half_up;
  Overflow overflow = Overflow::saturate;
  /// The type of the byte that overflow leaves, which is the output unless there is a table.
  ByteType type;
  /// Empty, or 256 output bytes indexed by the unsigned reading of that byte.
  std::vector<int8_t> table;
  Product product = Product::exact;
  /// Empty, or the part of each early bias that is less than one step, in units of 2^-kFractionBits.
  std::vector<int32_t> bias_fraction{};
  /// Adding an early bias may wrap at 32 bits. Only for imported files whose own runtime lets that happen.
  bool bias_wraps = false;

  static constexpr int kFractionBits = 24;

  bool operator==(const OutputStage&) const = default;
  /// What the bias's fraction adds to a product.
  int64_t fraction_times(int channel, int64_t factor) const {
    return bias_fraction.empty() ? 0 : (bias_fraction[channel] * factor) >> kFractionBits;
  }
};

/// Every intermediate value of an output stage.
struct StageTrace {
  int64_t sum;        ///< the accumulator, with an early bias
  int64_t product;    ///< times the multiplier
  int shift;          ///< the shift that this product takes
  int64_t rounded;    ///< shifted, with a late bias
  int64_t activated;  ///< after a late activation
  int64_t unbounded;  ///< plus the zero point
  int64_t bounded;    ///< after the overflow rule
  int8_t byte;        ///< after the table
};

inline int64_t apply_overflow(int64_t value, Overflow rule, ByteType type) {
  if (rule == Overflow::wrap) return type.value(static_cast<int8_t>(value));
  const int lowest = rule == Overflow::symmetric && type.is_signed ? -127 : type.lowest();
  return std::clamp<int64_t>(value, lowest, type.highest());
}

/// The definition of the output stage.
inline StageTrace trace_stage(const OutputStage& stage, int channel, int64_t accumulator) {
  const int32_t bias = stage.bias[channel];
  const int32_t negative_multiplier = stage.negative_multiplier[channel];
  StageTrace t{};
  t.sum = accumulator + (stage.bias_place == Place::before ? bias : 0);
  if (stage.bias_wraps) t.sum = static_cast<int32_t>(t.sum);
  const bool leaks_early = stage.activation_place == Place::before && t.sum < 0;
  const int32_t multiplier = leaks_early ? negative_multiplier : stage.multiplier[channel];
  t.shift = stage.shift[channel] + (leaks_early ? stage.negative_shift : 0);
  t.product = multiply(t.sum, multiplier, t.shift, stage.product) + stage.fraction_times(channel, multiplier);
  t.rounded = rounding_shift(t.product, t.shift, stage.rounding) + (stage.bias_place == Place::after ? bias : 0);
  const bool leaks_late = stage.activation_place == Place::after && t.rounded < 0;
  t.activated =
      leaks_late ? rounding_shift(t.rounded * negative_multiplier, stage.negative_shift, stage.rounding) : t.rounded;
  t.unbounded = t.activated + stage.type.zero_point;
  t.bounded = apply_overflow(t.unbounded, stage.overflow, stage.type);
  t.byte = stage.table.empty() ? static_cast<int8_t>(t.bounded) : stage.table[static_cast<uint8_t>(t.bounded)];
  return t;
}

inline int8_t apply_stage(const OutputStage& stage, int channel, int64_t accumulator) {
  return trace_stage(stage, channel, accumulator).byte;
}

/// The least and greatest value that a channel's accumulator can take.
struct Bound {
  int64_t low = 0;
  int64_t high = 0;

  int64_t magnitude() const { return std::max(-low, high); }
};

/// Proves that, for accumulators within `bounds`, every value but the products fits in 32 bits.
void validate(const OutputStage& stage, std::span<const Bound> bounds);

/// "mish table", or "table" if its function has no name.
std::string table_name(const OutputStage& stage);

/// The steps in order, on one line.
std::string describe(const OutputStage& stage);

}  // namespace goldvec
