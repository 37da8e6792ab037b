// From a 32-bit sum to a byte.
#pragma once

#include "registers.hpp"

namespace goldvec {
namespace pl {

/// One filter's constants, as three words of the parameter stream bring them.
struct FilterConstants {
  int32_t first_sum;  ///< takes the input's zero point out of the products
  int32_t bias;
  int32_t multiplier;
  int32_t negative_multiplier;
  uint8_t shift;
};

/// Rounds from the guard bit (the first one shifted out) and the sticky bit (any below it).
inline int32_t shift_and_round(int64_t value, int shift, int rounding) {
#pragma HLS INLINE
  const uint64_t dropped = shift == 0 ? 0 : static_cast<uint64_t>(value) << (64 - shift);
  const bool guard = (dropped >> 63) != 0;
  const bool sticky = (dropped << 1) != 0;
  const bool negative = value < 0;
  const int32_t kept = static_cast<int32_t>(value >> shift);
  const bool odd = (kept & 1) != 0;
  const bool leans_up = rounding == kCeil || rounding == kHalfUp ||
                        ((rounding == kTowardZero || rounding == kHalfToZero) && negative) ||
                        ((rounding == kAwayFromZero || rounding == kHalfAway) && !negative) ||
                        (rounding == kHalfEven && odd) || (rounding == kHalfOdd && !odd);
  const bool increment = rounding >= kHalfUp ? guard && (sticky || leans_up) : (guard || sticky) && leans_up;
  return kept + (increment ? 1 : 0);
}

inline uint8_t output_byte(int32_t sum, const FilterConstants& filter, const Registers& registers) {
#pragma HLS INLINE
  const bool late_activation = registers[kLateActivation] != 0;
  const bool late_bias = registers[kLateBias] != 0;
  sum = static_cast<int32_t>(static_cast<uint32_t>(sum) + filter.first_sum + (late_bias ? 0 : filter.bias));
  const bool leaks = !late_activation && sum < 0;
  const int64_t product = static_cast<int64_t>(sum) * (leaks ? filter.negative_multiplier : filter.multiplier);
  int32_t value =
      shift_and_round(product, filter.shift + (leaks ? registers[kNegativeShift] : 0), registers[kRounding]);
  if (late_bias) value += filter.bias;
  if (late_activation && value < 0) {
    value = shift_and_round(static_cast<int64_t>(value) * (filter.negative_multiplier & 0xFFFFFF),
                            registers[kNegativeShift], registers[kRounding]);
  }
  const bool is_unsigned = registers[kOutputUnsigned] != 0;
  value += is_unsigned ? registers[kOutputZeroByte] : static_cast<int8_t>(registers[kOutputZeroByte]);
  if (registers[kOverflow] != kWrap) {
    const int32_t lowest = is_unsigned ? 0 : registers[kOverflow] == kSymmetric ? -127 : -128;
    const int32_t highest = is_unsigned ? 255 : 127;
    value = value < lowest ? lowest : value > highest ? highest : value;
  }
  return static_cast<uint8_t>(value);
}

}  // namespace pl
}  // namespace goldvec
