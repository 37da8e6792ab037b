#pragma once

#include <cstdint>

namespace goldvec {

template <class Integer>
constexpr Integer ceil_div(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <class Integer>
constexpr Integer round_up(Integer value, Integer step) {
  return ceil_div(value, step) * step;
}

/// The low `bits` bits of `value`, read as two's complement.
constexpr int64_t sign_extend(int64_t value, int bits) { return (value << (64 - bits)) >> (64 - bits); }

}  // namespace goldvec
