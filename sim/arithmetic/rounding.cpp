#include "goldvec/sim/arithmetic/rounding.hpp"

namespace goldvec {

int64_t round_real(double value, Rounding rule) {
  constexpr double kLargest = 0x1p63 - 1024;
  const double limited = std::max(-kLargest, std::min(kLargest, value));
  const double below = std::floor(limited);
  // One bit for the half and one for anything below it decide every rule.
  const double halves = 2 * limited;
  const double whole_halves = std::floor(halves);
  const int64_t quarters = (whole_halves > 2 * below ? 2 : 0) + (halves > whole_halves ? 1 : 0);
  return round_fraction(static_cast<int64_t>(below), quarters, 2, rule);
}

std::string_view aie_name(Rounding rule) {
  return name_list("floor", "ceil", "symmetric_floor", "symmetric_ceil", "positive_inf", "negative_inf",
                   "symmetric_inf", "symmetric_zero", "conv_even", "conv_odd")
      .at(static_cast<size_t>(rule));
}

std::string_view hls_name(Rounding rule) {
  return name_list("AP_TRN", "", "AP_TRN_ZERO", "", "AP_RND", "AP_RND_MIN_INF", "AP_RND_INF", "AP_RND_ZERO",
                   "AP_RND_CONV", "")
      .at(static_cast<size_t>(rule));
}

Rounding parse_rounding(std::string_view text) {
  for (const Rounding rule : all_values<Rounding>()) {
    if (!text.empty() && (lower(text) == aie_name(rule) || lower(text) == lower(hls_name(rule)))) return rule;
  }
  return parse_name<Rounding>(text);
}

}  // namespace goldvec
