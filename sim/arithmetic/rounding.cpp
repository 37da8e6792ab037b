#include "goldvec/sim/arithmetic/rounding.hpp"

namespace goldvec {

int64_t round_real(double value, Rounding rule) {
  // One bit for the half and one for anything below it decide every rule.
  const double halves = 2 * std::max(-0x1p40, std::min(0x1p40, value));
  const double whole = std::floor(halves);
  return rounding_shift(2 * static_cast<int64_t>(whole) + (whole == halves ? 0 : 1), 2, rule);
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
