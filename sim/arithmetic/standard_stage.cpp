#include "goldvec/sim/arithmetic/standard_stage.hpp"

namespace goldvec {
namespace {

constexpr int kByteValues = 256;

/// Takes steps from the front of a list, if they are of the expected kind.
class StepReader {
 public:
  explicit StepReader(std::span<const steps::Step> list) : rest_(list) {}

  template <class Kind>
  const Kind* take() {
    const Kind* step = rest_.empty() ? nullptr : std::get_if<Kind>(rest_.data());
    if (step != nullptr) rest_ = rest_.subspan(1);
    return step;
  }

  bool is_done() const { return rest_.empty(); }

 private:
  std::span<const steps::Step> rest_;
};

bool is_part_of_a_byte(const NumberFormat& format) { return format.bits < 8 || (format.bits == 8 && format.is_narrow); }

/// For each byte, what the overflow rule and then any table make of it.
IntegerArray byte_table(const StandardStage& stage) {
  const NumberFormat byte{8, stage.format.is_signed};
  IntegerArray table(kByteValues, stage.table.empty() ? byte.storage() : stage.table.storage());
  for (int entry = 0; entry < kByteValues; ++entry) {
    const int64_t kept = apply_overflow(byte.wrapped(entry), stage.overflow, stage.format);
    table.set(entry, stage.table.empty() ? kept : stage.table[static_cast<uint8_t>(kept)]);
  }
  return table;
}

bool table_only_applies_overflow(const StandardStage& stage) {
  return is_part_of_a_byte(stage.format) &&
         stage.table == byte_table({.overflow = stage.overflow, .format = stage.format});
}

/// Reads the steps from the bias to the activation.
bool match_scaling(StepReader& reader, StandardStage& stage) {
  const auto* early_bias = reader.take<steps::Bias>();
  const auto* wrap = reader.take<steps::Narrow>();
  const auto* scale = reader.take<steps::Scale>();
  const auto* late_bias = reader.take<steps::Bias>();
  const auto* leak = reader.take<steps::Leak>();
  if (scale == nullptr || (early_bias == nullptr) == (late_bias == nullptr)) return false;
  if (wrap != nullptr && (*wrap != steps::Narrow{{32}, Overflow::wrap} || leak != nullptr)) return false;
  if (late_bias != nullptr && (leak == nullptr || !scale->bias_fraction.empty())) return false;
  if (leak != nullptr && (scale->negative != scale->positive || leak->rounding != scale->rounding)) return false;
  const steps::Factors& negative = leak != nullptr ? leak->slope : scale->negative;
  std::vector<int32_t> further_shifts = negative.shifts;
  for (size_t c = 0; leak == nullptr && c < further_shifts.size(); ++c) further_shifts[c] -= scale->positive.shifts[c];
  if (!all_equal(further_shifts) || further_shifts[0] < 0) return false;
  stage.bias = (early_bias != nullptr ? early_bias : late_bias)->values;
  stage.bias_place = early_bias != nullptr ? Place::before : Place::after;
  stage.bias_wraps = wrap != nullptr;
  stage.bias_fraction = scale->bias_fraction;
  stage.multiplier = scale->positive.multipliers;
  stage.shift = scale->positive.shifts;
  stage.rounding = scale->rounding;
  stage.product = scale->product;
  stage.activation_place = leak != nullptr ? Place::after : Place::before;
  stage.negative_multiplier = negative.multipliers;
  stage.negative_shift = further_shifts[0];
  const auto is_negative = [](int32_t multiplier) { return multiplier < 0; };
  return std::none_of(stage.multiplier.begin(), stage.multiplier.end(), is_negative) &&
         std::none_of(negative.multipliers.begin(), negative.multipliers.end(), is_negative);
}

/// Reads the steps from the zero point on.
bool match_narrowing(StepReader& reader, StandardStage& stage) {
  const auto* offset = reader.take<steps::Offset>();
  const auto* narrow = reader.take<steps::Narrow>();
  if (narrow == nullptr) return false;
  stage.overflow = narrow->overflow;
  stage.format = narrow->format;
  stage.format.zero_point = offset != nullptr ? offset->amount : 0;
  if (!kept_range(Overflow::wrap, stage.format).holds({stage.format.zero_point, stage.format.zero_point})) return false;
  if (const auto* lookup = reader.take<steps::Lookup>()) {
    stage.table = lookup->entries;
    return std::countr_zero(stage.table.size()) == std::max(8, stage.format.bits);
  }
  const auto* curve = reader.take<steps::Interpolate>();
  if (curve == nullptr) return true;
  stage.table = curve->entries;
  stage.table_fraction_bits = curve->fraction_bits;
  const steps::Round usual{std::vector(stage.shift.size(), curve->fraction_bits), Rounding::half_up};
  const auto* round = reader.take<steps::Round>();
  return !stage.format.fits_a_byte() && curve->fraction_bits > 0 && round != nullptr && *round == usual;
}

}  // namespace

StandardStage StandardStage::identity(int channels, const NumberFormat& format) {
  return {.bias = std::vector<int64_t>(channels, 0),
          .multiplier = std::vector(channels, 1),
          .shift = std::vector(channels, 0),
          .negative_multiplier = std::vector(channels, 1),
          .format = format};
}

std::optional<StandardStage> StandardStage::match(const OutputStage& stage) {
  StandardStage matched{.activation = stage.activation};
  StepReader reader(stage.steps);
  if (!match_scaling(reader, matched) || !match_narrowing(reader, matched) || !reader.is_done()) return std::nullopt;
  if (is_part_of_a_byte(matched.format)) matched.table = byte_table(matched);
  return matched;
}

OutputStage StandardStage::steps() const {
  validate(format);
  require(bias_place == Place::before || activation_place == Place::after,
          "the activation cannot come before the shift when the bias comes after it");
  require(negative_shift >= 0 && negative_shift <= kLongestShift, "shifts must lie in 0..{}", kLongestShift);
  steps::Scale scale{{multiplier, shift}, {multiplier, shift}, rounding, product, bias_fraction};
  if (activation_place == Place::before) {
    scale.negative.multipliers = negative_multiplier;
    for (int32_t& own : scale.negative.shifts) own = static_cast<int32_t>(int64_t{own} + negative_shift);
  }
  OutputStage stage{.activation = activation};
  std::vector<steps::Step>& list = stage.steps;
  if (bias_place == Place::before) list.emplace_back(steps::Bias{bias});
  if (bias_wraps) list.emplace_back(steps::Narrow{{32}, Overflow::wrap});
  list.emplace_back(std::move(scale));
  if (bias_place == Place::after) list.emplace_back(steps::Bias{bias});
  if (activation_place == Place::after)
    list.emplace_back(steps::Leak{{negative_multiplier, std::vector(shift.size(), negative_shift)}, rounding});
  if (format.zero_point != 0) list.emplace_back(steps::Offset{format.zero_point});
  list.emplace_back(steps::Narrow{{format.bits, format.is_signed, format.is_narrow}, overflow});
  if (table_fraction_bits != 0) {
    list.emplace_back(steps::Interpolate{table, table_fraction_bits});
    list.emplace_back(steps::Round{std::vector(shift.size(), table_fraction_bits), Rounding::half_up});
  } else if (!table.empty() && !table_only_applies_overflow(*this)) {
    list.emplace_back(steps::Lookup{table});
  }
  return stage;
}

Fields StandardStage::fields() {
  if (table.empty()) table.resize(0, format.storage());
  const Fields own{
      {"activation", Choice::of(activation), "Names what the negative multiplier or the table computes."},
      {"bias_place", Choice::of(bias_place), "before or after the shift."},
      {"activation_place", Choice::of(activation_place), "before or after the shift."},
      {"rounding", Choice::of(rounding), "The rule by which the shift rounds."},
      {"overflow", Choice::of(overflow), "saturate, symmetric or wrap."},
      {"negative_shift", &negative_shift, "The extra shift of negative values."},
      {"signed", &format.is_signed, "Whether overflow leaves a signed value."},
      {"zero_point", &format.zero_point, "What the output stage adds: the output's, unless there is a table."},
      {"bias", &bias, "Per channel."},
      {"multiplier", &multiplier, "Per channel."},
      {"negative_multiplier", &negative_multiplier, "Per channel, for negative values."},
      {"shift", &shift, "Per channel."},
      {"table", ArrayField{&table}, "The output for each value that overflow leaves."},
      {"product", Choice::of(product), "exact, gemmlowp or float32: how it is rounded before the shift.",
       left_out_if(product == Product::exact)},
      {"bias_wraps", &bias_wraps, "Whether adding the bias wraps at 32 bits.", left_out_if(!bias_wraps)},
      {"bias_fraction", &bias_fraction, "Per channel, in units of 2^-24.", left_out_if(bias_fraction.empty())}};
  return own + width_fields(format) +
         Fields{{"table_fraction_bits", &table_fraction_bits, "The low bits over which the table is interpolated.",
                 left_out_if(table_fraction_bits == 0)}};
}

StandardStage StandardStage::for_bytes() const {
  StandardStage stage = *this;
  if (is_part_of_a_byte(format)) stage.table = byte_table(*this);
  stage.format.bits = 8;
  stage.format.is_narrow = false;
  return stage;
}

}  // namespace goldvec
