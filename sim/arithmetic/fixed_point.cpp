#include "goldvec/sim/arithmetic/fixed_point.hpp"

#include <cmath>

namespace goldvec {

int longest_shift(double value, int bits) {
  // Leaves room for a slope of 15 bits within the longest shift of all.
  constexpr int kLongest = 47;
  const double largest = bits == 0 ? 1 : std::ldexp(1, bits) - 1;
  return std::clamp(std::ilogb(largest / std::max(value, 0x1p-60)), 0, kLongest);
}

int32_t to_int32(double value, std::string_view what) {
  require(std::abs(value) <= INT32_MAX, "the {} would be {:.3g}, which overflows 32 bits", what, value);
  return static_cast<int32_t>(std::llround(value));
}

FixedPoint to_fixed_point(std::span<const double> values, int bits) {
  FixedPoint fixed{{}, longest_shift(*std::max_element(values.begin(), values.end()), bits)};
  int32_t used_bits = 0;
  for (const double value : values)
    used_bits |= fixed.multipliers.emplace_back(to_int32(std::ldexp(value, fixed.shift), "multiplier"));
  for (; fixed.shift > 0 && used_bits % 2 == 0; used_bits /= 2, --fixed.shift) {
    for (int32_t& multiplier : fixed.multipliers) multiplier /= 2;
  }
  return fixed;
}

Factor to_slope(double slope, int output_bits) {
  if (slope == 0) return {0, 0};
  const FixedPoint fixed = to_fixed_point(std::array{slope}, output_bits <= 8 ? 8 : 12);
  return {fixed.multipliers[0], fixed.shift};
}

}  // namespace goldvec
