#pragma once

#include <cstdint>

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/names.hpp"

namespace goldvec {

/// The `half_` rules round to nearest, and say where an exact half goes.
enum class Rounding {
  floor,
  ceil,
  toward_zero,
  away_from_zero,
  half_up,
  half_down,
  half_away,
  half_to_zero,
  half_even,
  half_odd
};

constexpr auto names(Rounding) {
  return name_list("floor", "ceil", "toward_zero", "away_from_zero", "half_up", "half_down", "half_away",
                   "half_to_zero", "half_even", "half_odd");
}

inline constexpr int kLongestShift = 62;

/// below + remainder / 2^shift, rounded by `rule`. The remainder lies in 0..2^shift - 1.
constexpr int64_t round_fraction(int64_t below, int64_t remainder, int shift, Rounding rule) {
  if (remainder == 0) return below;
  const int64_t half = int64_t{1} << (shift - 1);
  const auto nearest = [&](bool tie_goes_up) { return remainder > half || (remainder == half && tie_goes_up); };
  bool up = false;
  // clang-format off
  switch (rule) {
    case Rounding::floor:          up = false; break;
    case Rounding::ceil:           up = true; break;
    case Rounding::toward_zero:    up = below < 0; break;
    case Rounding::away_from_zero: up = below >= 0; break;
    case Rounding::half_up:        up = nearest(true); break;
    case Rounding::half_down:      up = nearest(false); break;
    case Rounding::half_away:      up = nearest(below >= 0); break;
    case Rounding::half_to_zero:   up = nearest(below < 0); break;
    case Rounding::half_even:      up = nearest(below % 2 != 0); break;
    case Rounding::half_odd:       up = nearest(below % 2 == 0); break;
  }
  // clang-format on
  return wrapping_add(below, up ? 1 : 0);
}

/// value / 2^shift, rounded by `rule`.
constexpr int64_t rounding_shift(int64_t value, int shift, Rounding rule) {
  const int64_t below = value >> shift;
  return round_fraction(below, value - (below << shift), shift, rule);
}

/// A real value, rounded by `rule`. Saturates just inside 64 bits.
int64_t round_real(double value, Rounding rule);

/// The rule's name in the AI Engine API.
std::string_view aie_name(Rounding rule);

/// The `ap_fixed` mode with this rule, or an empty string.
std::string_view hls_name(Rounding rule);

/// Accepts our names, the AI Engine API's and `ap_fixed`'s.
Rounding parse_rounding(std::string_view text);

}  // namespace goldvec
