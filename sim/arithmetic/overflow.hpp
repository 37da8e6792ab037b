#pragma once

#include "goldvec/sim/support/names.hpp"
#include "goldvec/sim/tensor/number_format.hpp"

namespace goldvec {

enum class Overflow { saturate, symmetric, wrap };
constexpr auto names(Overflow) { return name_list("saturate", "symmetric", "wrap"); }

/// The values that a rule leaves as they are.
inline Bound kept_range(Overflow rule, const NumberFormat& format) {
  if (rule == Overflow::wrap) return NumberFormat{format.bits, format.is_signed}.range();
  const bool is_symmetric = rule == Overflow::symmetric && format.is_signed;
  return {is_symmetric ? -format.highest() : format.lowest(), format.highest()};
}

inline int64_t apply_overflow(int64_t value, Overflow rule, const NumberFormat& format) {
  if (rule == Overflow::wrap) return format.wrapped(value);
  const Bound kept = kept_range(rule, format);
  return std::clamp(value, kept.low, kept.high);
}

}  // namespace goldvec
