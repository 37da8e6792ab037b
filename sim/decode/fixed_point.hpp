#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

/// Exponentials and logarithms in integers, with 24 fraction bits. libm's last bits differ between machines.
namespace goldvec::fixed {

inline constexpr int kBits = 24;
inline constexpr int64_t kOne = int64_t{1} << kBits;

constexpr int64_t multiply(int64_t a, int64_t b) { return (a * b) >> kBits; }

/// 2^x, for x below 32.
constexpr int64_t exp2(int64_t x) {
  // Taylor's series, (ln 2)^k / k! with 30 fraction bits, highest power first.
  constexpr std::array<int64_t, 9> kTerms{1419,     16377,     165394,    1431680,   10327387,
                                          59597083, 257941248, 744261118, 1073741824};
  const int64_t fraction = x & (kOne - 1);
  int64_t power = 0;
  for (const int64_t term : kTerms) power = multiply(power, fraction) + term;
  const int64_t shift = (x >> kBits) - (30 - kBits);
  return shift >= 0 ? power << shift : power >> std::min<int64_t>(-shift, 63);
}

/// The base-2 logarithm of a positive whole number.
constexpr int64_t log2(uint64_t value) {
  const int whole = 63 - std::countl_zero(value);
  uint64_t mantissa = (value << (63 - whole)) >> 33;  // in 1..2, with 30 fraction bits
  int64_t result = whole;
  for (int bit = 0; bit < kBits; ++bit) {
    mantissa = (mantissa * mantissa) >> 30;
    const uint64_t carry = mantissa >> 31;
    mantissa >>= carry;
    result = 2 * result + static_cast<int64_t>(carry);
  }
  return result;
}

/// 1 / (1 + 2^-x)
constexpr int64_t sigmoid2(int64_t x) { return kOne * kOne / (kOne + exp2(std::min(-x, 31 * kOne))); }

}  // namespace goldvec::fixed
