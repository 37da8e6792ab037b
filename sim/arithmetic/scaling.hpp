#pragma once

#include <bit>

#include "goldvec/sim/arithmetic/rounding.hpp"

namespace goldvec {

/// How much of a sum times its multiplier reaches the rounding shift.
enum class Product {
  exact,
  gemmlowp,  ///< rounded half up to a multiple of 2^31 first: TFLite's double rounding
  float32,   ///< the sum, and then the product, are rounded to 24 significant bits, as in ONNX Runtime
};
constexpr auto names(Product) { return name_list("exact", "gemmlowp", "float32"); }

inline constexpr int kFloatBits = 24;
inline constexpr int kGemmlowpBits = 31;

/// multiplier / 2^shift
struct Factor {
  int32_t multiplier = 1;
  int32_t shift = 0;

  bool operator==(const Factor&) const = default;
};

/// value * multiplier + addend has up to 95 bits, and 32-bit Arm has no integer type that wide.
struct LongProduct {
  int64_t upper;   ///< all but the low 32 bits
  uint32_t lower;  ///< those

  constexpr LongProduct(int64_t value, int32_t multiplier, int32_t addend = 0) : upper(), lower() {
    const int64_t low_part = (value & 0xFFFFFFFF) * multiplier + addend;
    upper = (value >> 32) * multiplier + (low_part >> 32);
    lower = static_cast<uint32_t>(low_part);
  }

  /// Whether the product, divided by 2^shift, fits in 64 bits.
  constexpr bool fits_after(int shift) const { return shift >= 32 || upper == sign_extend(upper, 32 + shift); }

  /// The product / 2^shift, rounded by `rule`.
  constexpr int64_t shifted(int shift, Rounding rule) const {
    const int64_t below = shift >= 32 ? upper >> (shift - 32) : upper << (32 - shift) | lower >> shift;
    const auto remainder = static_cast<int64_t>((upper << 32 | lower) & low_bits_mask(shift));
    return round_fraction(below, remainder, shift, rule);
  }
};

constexpr int64_t nearest_float(int64_t value) {
  const auto magnitude = static_cast<uint64_t>(value < 0 ? wrapping_subtract(0, value) : value);
  const int dropped = std::max(0, static_cast<int>(std::bit_width(magnitude)) - kFloatBits);
  return rounding_shift(value, dropped, Rounding::half_even) << dropped;
}

/// (value * multiplier + addend) / 2^shift. Only an exact product takes an addend.
constexpr int64_t scaled(int64_t value, Factor factor, Rounding rule, Product product = Product::exact,
                         int32_t addend = 0) {
  if (product == Product::exact) return LongProduct(value, factor.multiplier, addend).shifted(factor.shift, rule);
  if (product == Product::float32) {
    const int64_t rounded = nearest_float(wrapping_multiply(nearest_float(value), factor.multiplier));
    return rounding_shift(rounded, factor.shift, rule);
  }
  const int first_shift = std::min<int>(factor.shift, kGemmlowpBits);
  const int64_t high_half = LongProduct(value, factor.multiplier).shifted(first_shift, Rounding::half_up);
  return rounding_shift(high_half, factor.shift - first_shift, rule);
}

}  // namespace goldvec
