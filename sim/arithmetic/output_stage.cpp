#include "goldvec/sim/arithmetic/output_stage.hpp"

#include <limits>

namespace goldvec {
namespace {

bool fits_int32(int64_t value) { return std::abs(value) <= std::numeric_limits<int32_t>::max(); }

std::string value_range(const std::vector<int32_t>& values) {
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  return *low == *high ? fmt::format("{}", *low) : fmt::format("{}..{}", *low, *high);
}

}  // namespace

void validate(const OutputStage& stage, std::span<const Bound> bounds) {
  constexpr int kLongestShift = 62;
  for (const auto* values : {&stage.bias, &stage.multiplier, &stage.shift, &stage.negative_multiplier}) {
    require(values->size() == bounds.size(), "the output stage has {} values for {} channels", values->size(),
            bounds.size());
  }
  require(stage.table.empty() || stage.table.size() == 256, "the table has {} entries, not 256", stage.table.size());
  require(stage.bias_place == Place::before || stage.activation_place == Place::after,
          "the activation cannot come before the shift when the bias comes after it");
  require(stage.type.zero_point >= stage.type.lowest() && stage.type.zero_point <= stage.type.highest(),
          "zero point {} does not fit in a byte", stage.type.zero_point);
  require(stage.bias_fraction.empty() || (stage.bias_fraction.size() == bounds.size() &&
                                          stage.product == Product::exact && stage.bias_place == Place::before),
          "a bias fraction needs a value per channel, an early bias and an exact product");
  require(!stage.bias_wraps || stage.activation_place == Place::before, "a bias that wraps needs an early activation");
  for (const int32_t fraction : stage.bias_fraction)
    require(fraction >> OutputStage::kFractionBits == 0, "a bias fraction is not less than one step");
  for (int c = 0; c < std::ssize(bounds); ++c) {
    require(stage.product != Product::float32 ||
                std::max(stage.multiplier[c], stage.negative_multiplier[c]) <= 1 << kFloatBits,
            "channel {}: a float32 multiplier has at most {} bits", c, kFloatBits);
    require(stage.multiplier[c] >= 0 && stage.negative_multiplier[c] >= 0, "channel {}: a multiplier is negative", c);
    require(stage.shift[c] >= 0 && stage.negative_shift >= 0 &&
                int64_t{stage.shift[c]} + stage.negative_shift <= kLongestShift,
            "channel {}: shifts must lie in 0..{}", c, kLongestShift);
    // Every step is monotonic, so the ends of the range are the worst cases.
    for (const int64_t end : {bounds[c].low, bounds[c].high}) {
      int64_t sum = end + (stage.bias_place == Place::before ? stage.bias[c] : 0);
      // A sum that wraps is as large as any can be, on both sides.
      const bool wraps = stage.bias_wraps && !fits_int32(sum);
      if (wraps) sum = INT32_MAX;
      require(fits_int32(end) && fits_int32(sum), "channel {}: the accumulator can reach {}, which overflows 32 bits",
              c, fits_int32(end) ? sum : end);
      const int64_t multiplier =
          wraps ? 2 * int64_t{std::max(stage.multiplier[c], stage.negative_multiplier[c])} : stage.multiplier[c];
      const int64_t scaled = rounding_shift(sum * multiplier, stage.shift[c], Rounding::away_from_zero);
      const auto stage_fits = [&] {
        const StageTrace t = trace_stage(stage, c, end);
        return fits_int32(t.rounded) && fits_int32(t.activated) && fits_int32(t.unbounded);
      };
      require(fits_int32(scaled) && stage_fits(), "channel {}: the scaled sum can overflow 32 bits", c);
    }
  }
}

std::string table_name(const OutputStage& stage) {
  return needs_table(stage.activation) ? fmt::format("{} table", name_of(stage.activation)) : "table";
}

std::string describe(const OutputStage& stage) {
  const bool leaks = stage.activation == Activation::leaky || stage.activation == Activation::relu;
  const std::string leak =
      stage.activation == Activation::relu ? "relu"
      : stage.negative_shift == 0
          ? fmt::format("leaky x {}", value_range(stage.negative_multiplier))
          : fmt::format("leaky x {} / 2^{}", value_range(stage.negative_multiplier), stage.negative_shift);
  std::vector<std::string> steps;
  if (stage.bias_place == Place::before)
    steps.emplace_back(stage.bias_fraction.empty() ? "+ bias" : "+ fractional bias");
  if (stage.bias_wraps) steps.emplace_back("wrap at 32 bits");
  if (value_range(stage.multiplier) != "1") steps.push_back("x " + value_range(stage.multiplier));
  if (stage.product != Product::exact) steps.push_back(fmt::format("rounded as in {}", name_of(stage.product)));
  if (leaks && stage.activation_place == Place::before) steps.push_back(leak);
  steps.push_back(fmt::format(">> {} {}", value_range(stage.shift), name_of(stage.rounding)));
  if (stage.bias_place == Place::after) steps.emplace_back("+ bias");
  if (leaks && stage.activation_place == Place::after) steps.push_back(leak);
  if (stage.type.zero_point != 0) steps.push_back(fmt::format("zero point {}", stage.type.zero_point));
  steps.emplace_back(name_of(stage.overflow));
  if (!stage.table.empty()) steps.push_back(table_name(stage));
  return fmt::format("{}", fmt::join(steps, ", "));
}

}  // namespace goldvec
