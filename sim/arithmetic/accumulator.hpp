#pragma once

#include "goldvec/sim/arithmetic/overflow.hpp"
#include "goldvec/sim/arithmetic/rounding.hpp"
#include "goldvec/sim/tensor/fields.hpp"
#include "goldvec/sim/tensor/tensor.hpp"

namespace goldvec {

/// The register in which a layer adds its products. By default it is wide enough, and the sum is exact.
struct Accumulator {
  int bits = 0;  ///< 0 for as many as the weights need
  /// Applies to each product, and again after each addition.
  Overflow overflow = Overflow::wrap;
  int product_shift = 0;  ///< each product loses this many low bits before it is added
  Rounding product_rounding = Rounding::floor;
  /// Whether the register starts at the bias that begins the output stage. The layer's sum is then the register less
  /// that bias, so that the stage sees the register itself.
  bool starts_at_bias = true;
  /// Of the products: `hwc` is row by row with the channels innermost. It matters only if the register saturates.
  AxisOrder order = AxisOrder::hwc;

  bool operator==(const Accumulator&) const = default;
  bool is_exact() const { return bits == 0 && product_shift == 0; }
  bool saturates() const { return bits != 0 && overflow != Overflow::wrap; }

  /// `value`, as the register holds it.
  int64_t held(int64_t value) const { return bits == 0 ? value : apply_overflow(value, overflow, {bits}); }

  /// The definition of one addition.
  int64_t add(int64_t sum, int64_t product) const {
    return held(wrapping_add(sum, held(rounding_shift(product, product_shift, product_rounding))));
  }

  Fields fields() {
    return {{"bits", &bits},
            {"overflow", Choice::of(overflow)},
            {"product_shift", &product_shift},
            {"product_rounding", Choice::of(product_rounding)},
            {"starts_at_bias", &starts_at_bias},
            {"order", Choice::of(order)}};
  }
};

/// One that is not exact, in a sentence or two.
inline std::string describe(const Accumulator& accumulator) {
  std::string shift = fmt::format("Each product is shifted by {}, {}.", accumulator.product_shift,
                                  name_of(accumulator.product_rounding));
  if (accumulator.bits == 0) return shift;
  const std::string order = accumulator.saturates() ? fmt::format(", in {} order", name_of(accumulator.order)) : "";
  const std::string width =
      fmt::format("The sum has {} bits, {}{}.", accumulator.bits, name_of(accumulator.overflow), order);
  return accumulator.product_shift == 0 ? width : shift + " " + width;
}

inline void validate(const Accumulator& accumulator) {
  require(accumulator.bits == 0 || (accumulator.bits >= 2 && accumulator.bits <= 64),
          "an accumulator has 2 to 64 bits, not {}", accumulator.bits);
  require(accumulator.product_shift >= 0 && accumulator.product_shift <= kLongestShift,
          "the shift of each product must lie in 0..{}", kLongestShift);
}

}  // namespace goldvec
