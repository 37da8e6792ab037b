#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "goldvec/sim/support/error.hpp"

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

/// `bits` ones, for 0 to 64.
constexpr uint64_t low_bits_mask(int bits) { return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1; }

/// These three work modulo 2^64, as a register does.
constexpr int64_t wrapping_add(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}
constexpr int64_t wrapping_subtract(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}
constexpr int64_t wrapping_multiply(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

/// These two reject a result that needs more than 64 bits.
inline int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  require(!__builtin_add_overflow(a, b, &sum), "a sum can overflow 64 bits");
  return sum;
}
inline int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product), "a product can overflow 64 bits");
  return product;
}

/// Whether no two of them differ.
template <class Values>
bool all_equal(const Values& values) {
  return std::adjacent_find(values.begin(), values.end(), std::not_equal_to{}) == values.end();
}

}  // namespace goldvec
