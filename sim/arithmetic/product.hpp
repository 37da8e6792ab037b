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

constexpr int64_t round_off_bits(int64_t value, int bits, Rounding rule) {
  return rounding_shift(value, bits, rule) << bits;
}

constexpr int64_t nearest_float(int64_t value) {
  const auto width = static_cast<int>(std::bit_width(static_cast<uint64_t>(value < 0 ? -value : value)));
  return round_off_bits(value, std::max(0, width - kFloatBits), Rounding::half_even);
}

/// `shift` is the one that the product will take.
constexpr int64_t multiply(int64_t sum, int64_t multiplier, int shift, Product rule) {
  if (rule == Product::float32) return nearest_float(nearest_float(sum) * multiplier);
  return round_off_bits(sum * multiplier, rule == Product::exact ? 0 : std::min(shift, kGemmlowpBits),
                        Rounding::half_up);
}

}  // namespace goldvec
