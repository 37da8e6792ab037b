#include "goldvec/sim/arithmetic/steps.hpp"

#include <fmt/ranges.h>

namespace goldvec::steps {
namespace {

constexpr int kMostTableBits = 20;

void require_per_channel(size_t count, std::span<const Bound> bounds, std::string_view what) {
  require(count == bounds.size(), "there are {} {} for {} channels", count, what, bounds.size());
}

void check_shifts(std::span<const int32_t> shifts, std::span<const Bound> bounds) {
  require_per_channel(shifts.size(), bounds, "shifts");
  for (const int32_t shift : shifts)
    require(shift >= 0 && shift <= kLongestShift, "a shift must lie in 0..{}, not {}", kLongestShift, shift);
}

void check_factors(const Factors& factors, std::span<const Bound> bounds) {
  require_per_channel(factors.multipliers.size(), bounds, "multipliers");
  check_shifts(factors.shifts, bounds);
}

void require_product_fits(int channel, int64_t value, Factor factor) {
  require(LongProduct(value, factor.multiplier).fits_after(factor.shift),
          "channel {}: the scaled sum can overflow 64 bits", channel);
}

/// For a step that never turns back on either side of 0.
template <class AnyStep>
void map_bounds(const AnyStep& step, std::span<Bound> bounds) {
  for (int c = 0; c < std::ssize(bounds); ++c) {
    const Bound given = bounds[c];
    Bound& result = bounds[c] = {step(c, given.low), step(c, given.low)};
    for (const int64_t value : {int64_t{-1}, int64_t{0}, given.high}) {
      const int64_t mapped = step(c, std::clamp(value, given.low, given.high));
      result.include({mapped, mapped});
    }
  }
}

std::string range_text(std::span<const int32_t> values) {
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  return *low == *high ? fmt::format("{}", *low) : fmt::format("{}..{}", *low, *high);
}

std::string slope_text(std::span<const int32_t> multipliers, std::span<const int32_t> shifts) {
  if (range_text(multipliers) == "0") return "relu";
  const std::string divisor = range_text(shifts) == "0" ? "" : " / 2^" + range_text(shifts);
  return fmt::format("leaky x {}{}", range_text(multipliers), divisor);
}

}  // namespace

void Bias::prove(std::span<Bound> bounds) const {
  require_per_channel(values.size(), bounds, "biases");
  for (size_t c = 0; c < bounds.size(); ++c)
    bounds[c] = {checked_add(bounds[c].low, values[c]), checked_add(bounds[c].high, values[c])};
}

Fields Bias::fields() { return {{"bias", &values}}; }

void Scale::prove(std::span<Bound> bounds) const {
  check_factors(positive, bounds);
  check_factors(negative, bounds);
  require(bias_fraction.empty() || (bias_fraction.size() == bounds.size() && product == Product::exact),
          "a bias fraction needs a value per channel and an exact product");
  for (const int32_t fraction : bias_fraction)
    require(fraction >> kFractionBits == 0, "a bias fraction is not less than one step");
  for (int c = 0; c < std::ssize(bounds); ++c) {
    for (const int64_t end : {bounds[c].low, bounds[c].high}) {
      Factor own = factor(c, end);
      if (product == Product::float32) {
        require(std::abs(int64_t{own.multiplier}) <= 1 << kFloatBits,
                "channel {}: a float32 multiplier has at most {} bits", c, kFloatBits);
        require(bounds[c].signed_bits() <= 63 - kFloatBits, "channel {}: a float32 product takes sums of up to {} bits",
                c, 63 - kFloatBits);
      }
      if (product == Product::gemmlowp) own.shift = std::min<int>(own.shift, kGemmlowpBits);
      require_product_fits(c, end, own);
    }
  }
  map_bounds(*this, bounds);
}

Fields Scale::fields() {
  return {{"multiplier", &positive.multipliers},
          {"shift", &positive.shifts},
          {"negative_multiplier", &negative.multipliers},
          {"negative_shift", &negative.shifts},
          {"rounding", Choice::of(rounding)},
          {"product", Choice::of(product), "", left_out_if(product == Product::exact)},
          {"bias_fraction", &bias_fraction, "", left_out_if(bias_fraction.empty())}};
}

std::string Scale::text() const {
  std::vector<std::string> parts;
  if (!bias_fraction.empty()) parts.emplace_back("+ its fraction");
  if (range_text(positive.multipliers) != "1") parts.push_back("x " + range_text(positive.multipliers));
  if (product != Product::exact) parts.push_back(fmt::format("rounded as in {}", name_of(product)));
  std::vector<int32_t> further_shifts = negative.shifts;
  for (size_t c = 0; c < further_shifts.size(); ++c) further_shifts[c] -= positive.shifts[c];
  if (negative != positive) parts.push_back(slope_text(negative.multipliers, further_shifts));
  parts.push_back(Round{positive.shifts, rounding}.text());
  return fmt::format("{}", fmt::join(parts, ", "));
}

void ScaleFloat64::prove(std::span<Bound> bounds) const {
  require_per_channel(factors.size(), bounds, "factors");
  for (size_t c = 0; c < bounds.size(); ++c) {
    const double reach = static_cast<double>(bounds[c].magnitude()) * factors[c];
    require(factors[c] >= 0 && factors[c] < 0x1p50 && reach < 0x1p50,
            "channel {}: a factor must be positive, and keep each value within 50 bits", c);
  }
  map_bounds(*this, bounds);
}

void Round::prove(std::span<Bound> bounds) const {
  check_shifts(shifts, bounds);
  map_bounds(*this, bounds);
}

Fields Round::fields() { return {{"shift", &shifts}, {"rounding", Choice::of(rounding)}}; }

std::string Round::text() const { return fmt::format(">> {} {}", range_text(shifts), name_of(rounding)); }

void Leak::prove(std::span<Bound> bounds) const {
  check_factors(slope, bounds);
  for (int c = 0; c < std::ssize(bounds); ++c) require_product_fits(c, std::min<int64_t>(bounds[c].low, 0), slope[c]);
  map_bounds(*this, bounds);
}

Fields Leak::fields() {
  return {{"multiplier", &slope.multipliers}, {"shift", &slope.shifts}, {"rounding", Choice::of(rounding)}};
}

std::string Leak::text() const { return slope_text(slope.multipliers, slope.shifts); }

void Offset::prove(std::span<Bound> bounds) const {
  for (Bound& bound : bounds) bound = {checked_add(bound.low, amount), checked_add(bound.high, amount)};
}

Fields Offset::fields() { return {{"amount", &amount}}; }

std::string Offset::text() const { return fmt::format("zero point {}", amount); }

void Narrow::prove(std::span<Bound> bounds) const {
  validate(format);
  const Bound kept = kept_range(overflow, format);
  for (Bound& bound : bounds) {
    const bool wraps = overflow == Overflow::wrap && !kept.holds(bound);
    bound = wraps ? kept : Bound{(*this)(0, bound.low), (*this)(0, bound.high)};
  }
}

Fields Narrow::fields() {
  return Fields{{"signed", &format.is_signed}} + width_fields(format) + Fields{{"overflow", Choice::of(overflow)}};
}

std::string Narrow::text() const {
  const bool is_plain_byte = format.bits == 8 && !format.is_narrow;
  return is_plain_byte ? std::string(name_of(overflow)) : fmt::format("{} to {}", name_of(overflow), format.name());
}

void Lookup::prove(std::span<Bound> bounds) const {
  require(std::has_single_bit(entries.size()) && entries.size() <= 1 << kMostTableBits,
          "a table has 2^n entries, up to 2^{}; this has {}", kMostTableBits, entries.size());
  std::fill(bounds.begin(), bounds.end(), entries.range());
}

Fields Lookup::fields() { return {{"table", ArrayField{&entries}}}; }

void Interpolate::prove(std::span<Bound> bounds) const {
  const size_t intervals = entries.size() - 1;
  require(std::has_single_bit(intervals) && intervals > 1 && intervals <= 1 << kMostTableBits,
          "an interpolated table has 2^n + 1 entries, such as 513; this has {}", entries.size());
  const Bound range = entries.range();
  require(fraction_bits >= 0 && fraction_bits <= 30 && range.signed_bits() <= 32,
          "an interpolated table has up to 30 fraction bits, and entries of up to 32 bits");
  const NumberFormat index{std::countr_zero(intervals) + fraction_bits};
  for (Bound& bound : bounds) {
    require(index.range().holds(bound), "this interpolated table takes {}; narrow the value to that first",
            index.name());
    bound = {range.low << fraction_bits, range.high << fraction_bits};
  }
}

Fields Interpolate::fields() { return {{"table", ArrayField{&entries}}, {"fraction_bits", &fraction_bits}}; }

void Thresholds::prove(std::span<Bound> bounds) const {
  require_per_channel(sides[0], bounds, "rows of thresholds");
  require(sides[1] > 0 && values.size() == bounds.size() * sides[1], "each channel needs at least one threshold");
  map_bounds(*this, bounds);
}

Fields Thresholds::fields() { return {{"thresholds", ArrayField{&values, sides}}}; }

std::string Thresholds::text() const { return counted(sides[1], "threshold"); }

}  // namespace goldvec::steps
