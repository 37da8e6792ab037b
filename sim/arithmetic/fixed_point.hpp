// Real factors as multipliers and shifts.
#pragma once

#include <span>
#include <vector>

#include "goldvec/sim/arithmetic/scaling.hpp"

namespace goldvec {

/// value[i] is about multipliers[i] / 2^shift.
struct FixedPoint {
  std::vector<int32_t> multipliers;
  int shift = 0;
};

/// The longest shift that keeps value * 2^shift, rounded up, within `bits` bits; 0 bits allow only 1.
int longest_shift(double value, int bits);

/// The nearest integer. `what` names it in the error if it needs more than 32 bits.
int32_t to_int32(double value, std::string_view what);

/// The nearest multipliers of at most `bits` bits, under the shortest shift that loses none of them.
FixedPoint to_fixed_point(std::span<const double> values, int bits);

/// A leaky slope that the user gives is kept exactly if it has at most this many fraction bits.
inline constexpr int kMostSlopeBits = 15;

/// A leaky slope in 0..1 as hardware with outputs of that width holds it: 0.1 is 205 / 2^11 for bytes, and
/// 3277 / 2^15 for more.
Factor to_slope(double slope, int output_bits);

}  // namespace goldvec
