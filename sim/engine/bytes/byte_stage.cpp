#include "goldvec/sim/engine/bytes/byte_stage.hpp"

#include "goldvec/sim/engine/rounding_terms.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::engine {
ByteStage::ByteStage(const LayerSource& source, std::vector<int> channel_of, std::span<const int64_t> corrections)
    : kernels_(source.kernels) {
  const StandardStage stage = StandardStage::match(source.layer.stage).value().for_bytes();
  table_ = stage.table;
  channel_of.resize(round_up<size_t>(channel_of.size(), kernels_.lanes), -1);
  for (const int channel : channel_of) {
    const int c = std::max(channel, 0);
    const bool early = stage.bias_place == Place::before;
    corrections_.push_back(static_cast<int32_t>(corrections[c]));
    offset_.push_back(static_cast<int32_t>(corrections[c] + (early ? stage.bias[c] : 0)));
    late_bias_.push_back(early ? 0 : static_cast<int32_t>(stage.bias[c]));
    multiplier_.push_back(stage.multiplier[c]);
    negative_multiplier_.push_back(stage.negative_multiplier[c]);
    shift_.push_back(stage.shift[c]);
    if (stage.bias_fraction.empty()) continue;
    const int64_t fraction = stage.bias_fraction[c];
    constexpr int kBits = steps::Scale::kFractionBits;
    fraction_.push_back(static_cast<int32_t>(fraction * stage.multiplier[c] >> kBits));
    negative_fraction_.push_back(static_cast<int32_t>(fraction * stage.negative_multiplier[c] >> kBits));
  }
  tables_ = {.offset = offset_.data(),
             .multiplier = multiplier_.data(),
             .negative_multiplier = negative_multiplier_.data(),
             .shift = shift_.data(),
             .factor = nullptr,
             .negative_factor = nullptr,
             .addend = nullptr,
             .negative_drop = 0,
             .rounds_twice = stage.product == Product::gemmlowp,
             .rounds_to_floats = stage.product == Product::float32,
             .fraction = fraction_.empty() ? nullptr : fraction_.data(),
             .negative_fraction = negative_fraction_.data(),
             .late_bias = late_bias_.data(),
             .negative_shift = stage.negative_shift,
             .late_activation = stage.activation_place == Place::after,
             .rounding = rounding_terms(stage.rounding),
             .zero_point = signed_zero_point(stage.format),
             .lowest = stage.overflow == Overflow::symmetric && stage.format.is_signed ? -127 : -128,
             .wrap = stage.overflow == Overflow::wrap,
             .flip = flip_to_signed(stage.format),
             .table = table_.empty() ? nullptr : table_.data()};
  if (kernels_.lanes == 1 || tables_.late_activation || !fraction_.empty()) return;
  if (use_floats(stage)) {
    tables_.factor = factor_.data();
    tables_.negative_factor = negative_factor_.data();
  } else if (use_high_halves(stage)) {
    tables_.addend = addend_.data();
  }
}

bool ByteStage::use_floats(const StandardStage& stage) {
  if (stage.rounding != Rounding::half_even || tables_.wrap || tables_.rounds_twice) return false;
  for (size_t i = 0; i < shift_.size(); ++i) {
    factor_.push_back(std::ldexp(static_cast<float>(multiplier_[i]), -shift_[i]));
    negative_factor_.push_back(
        std::ldexp(static_cast<float>(negative_multiplier_[i]), -shift_[i] - stage.negative_shift));
    // Floats are exact too if each product that does not saturate has at most 24 bits.
    if (!tables_.rounds_to_floats && shift_[i] + stage.negative_shift > kFloatBits - 9) return false;
  }
  return true;
}

/// Rewrites both multipliers over one shift of at least 32, which leaves each fraction, and so its rounding, as it is.
bool ByteStage::use_high_halves(const StandardStage& stage) {
  const RoundingTerms terms = tables_.rounding;
  const bool one_addend = terms.halves_positive == terms.halves_negative &&
                          terms.nudge_positive >= terms.nudge_negative && terms.nudge_if_odd == 0;
  // gemmlowp's two roundings equal one, with 2^30 more added to a positive product and 2^30 less to a negative one.
  const bool twice = tables_.rounds_twice;
  const bool is_gemmlowps = stage.rounding == Rounding::half_away && stage.negative_shift == 0 &&
                            *std::min_element(shift_.begin(), shift_.end()) > kGemmlowpBits;
  if (tables_.rounds_to_floats || !(twice ? is_gemmlowps : one_addend)) return false;
  const auto common_shift = [&](size_t i) { return std::max(32, shift_[i] + tables_.negative_shift); };
  const auto positive = [&](size_t i) { return int64_t{multiplier_[i]} << (common_shift(i) - shift_[i]); };
  const auto negative = [&](size_t i) {
    return int64_t{negative_multiplier_[i]} << (common_shift(i) - shift_[i] - tables_.negative_shift);
  };
  for (size_t i = 0; i < shift_.size(); ++i) {
    // Past 54 bits the zero point no longer fits in the addend.
    if (common_shift(i) > 54 || common_shift(i) - shift_[i] > 31 || std::max(positive(i), negative(i)) > INT32_MAX)
      return false;
  }
  tables_.negative_drop = twice ? 1U << 31 : terms.nudge_positive - terms.nudge_negative;
  addend_.resize(shift_.size());
  const size_t lanes = kernels_.lanes;
  for (size_t i = 0; i < shift_.size(); ++i) {
    const int shift = common_shift(i);
    const size_t lane = i % lanes;
    addend_[i - lane + lane / 2 + lane % 2 * lanes / 2] =
        ((int64_t{2} * tables_.zero_point + terms.halves_positive) << (shift - 1)) +
        (twice ? 1 << 30 : terms.nudge_positive);
    multiplier_[i] = static_cast<int32_t>(positive(i));
    negative_multiplier_[i] = static_cast<int32_t>(negative(i));
    shift_[i] = shift - 32;
  }
  return true;
}

void ByteStage::write(const SumBlock& block, const Destination& to) const {
  if (to.sums == nullptr) {
    return kernels_.finish({&tables_, block.first_column, block.columns, block.sums, block.pitch, block.pool_right,
                            block.pool_down, block.rows, to.bytes + block.out_index, block.out_pitch});
  }
  for (ptrdiff_t row = 0; row < block.rows; ++row) {
    int32_t* out = reinterpret_cast<int32_t*>(to.sums) + block.out_index + row * block.out_pitch;
    for (int i = 0; i < block.columns; ++i)
      out[i] = static_cast<int32_t>(int64_t{block.sums[row * block.pitch + i]} + corrections_[block.first_column + i]);
  }
}

std::vector<int> padded_columns(int channels, int groups, int lanes) {
  const int per_group = channels / groups;
  std::vector<int> channel_of;
  for (int group = 0; group < groups; ++group) {
    for (int i = 0; i < round_up(per_group, lanes); ++i)
      channel_of.push_back(i < per_group ? group * per_group + i : -1);
  }
  return channel_of;
}

}  // namespace goldvec::engine
