#pragma once

#include "goldvec/sim/engine/kernels/vector.hpp"

/// The output stage. It rounds by adding before a flooring shift, where the reference looks at the remainder.
namespace goldvec::engine::GOLDVEC_PATH {

HWY_INLINE int32_t add_wrapping(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
}

/// The product, under the rules that do not keep it whole.
HWY_INLINE int64_t unusual_product(const StageTables& stage, ptrdiff_t c, int32_t sum, int32_t multiplier, int shift) {
  if (stage.rounds_to_floats) return static_cast<int64_t>(static_cast<float>(sum) * static_cast<float>(multiplier));
  const int64_t product = int64_t{sum} * multiplier;
  if (!stage.rounds_twice)
    return product + (sum < 0 && !stage.late_activation ? stage.negative_fraction : stage.fraction)[c];
  const int64_t step = int64_t{1} << HWY_MIN(shift, 31);
  return (product + step / 2) & -step;
}

/// `value` has the sign of `product`, unless that is 0.
HWY_INLINE int32_t shift_rounded(int32_t value, int64_t product, int64_t shift, const RoundingTerms& terms) {
  const int64_t half = (int64_t{1} << shift) >> 1;
  const int64_t halves = value < 0 ? terms.halves_negative : terms.halves_positive;
  const int64_t nudge =
      (value < 0 ? terms.nudge_negative : terms.nudge_positive) + (-((product >> shift) & 1) & terms.nudge_if_odd);
  const int64_t addend = (halves > 0 ? half : 0) + (halves > 1 ? half : 0) + (shift > 0 ? nudge : 0);
  return static_cast<int32_t>((product + addend) >> shift);
}

/// Any stage, in loops for the compiler to vectorise.
template <bool kLate, bool kUnusual>
void finish_general(const FinishJob& given) {
  const FinishJob job = given;
  const StageTables stage = *job.stage;
  const int32_t lowest = stage.wrap ? INT32_MIN : stage.lowest;
  const int32_t highest = stage.wrap ? INT32_MAX : 127;
  for (ptrdiff_t row = 0; row < job.rows; ++row) {
    const int32_t* sums = job.sums + row * job.sum_pitch;
    int8_t* HWY_RESTRICT out = job.out + row * job.out_pitch;
    for (ptrdiff_t i = 0; i < job.channels; ++i) {
      const ptrdiff_t c = job.first_channel + i;
      const int32_t offset = stage.offset[c];
      const auto sum_at = [&](ptrdiff_t step) { return add_wrapping(sums[i + step], offset); };
      const int32_t upper = HWY_MAX(sum_at(0), sum_at(job.pool_right));
      const int32_t lower = HWY_MAX(sum_at(job.pool_down), sum_at(job.pool_down + job.pool_right));
      const int32_t sum = HWY_MAX(upper, lower);
      const int32_t multiplier = stage.multiplier[c];
      const int32_t negative_multiplier = stage.negative_multiplier[c];
      const auto scaled = [&](int32_t factor, int shift) {
        return shift_rounded(sum, kUnusual ? unusual_product(stage, c, sum, factor, shift) : int64_t{sum} * factor,
                             shift, stage.rounding);
      };
      int32_t value = 0;
      if constexpr (kLate) {
        value = scaled(multiplier, stage.shift[c]) + stage.late_bias[c];
        value = shift_rounded(value, int64_t{value} * (value < 0 ? negative_multiplier : 1),
                              value < 0 ? stage.negative_shift : 0, stage.rounding);
      } else {
        value =
            scaled(sum < 0 ? negative_multiplier : multiplier, stage.shift[c] + (sum < 0 ? stage.negative_shift : 0));
      }
      value = HWY_MAX(add_wrapping(value, stage.zero_point), lowest);
      out[i] = static_cast<int8_t>(HWY_MIN(value, highest) ^ stage.flip);
    }
  }
}

#if HWY_TARGET != HWY_SCALAR

/// The usual stage: only the high half of each 64-bit product matters.
template <bool kBySign>
struct HighHalves {
  static constexpr hn::Repartition<int64_t, decltype(kWords)> kWide{};
  Words multiplier, negative_multiplier, shift;
  hn::Vec<decltype(kWide)> even_addend, odd_addend, negative_drop;

  HWY_INLINE HighHalves(const StageTables& stage, ptrdiff_t c)
      : multiplier(load(stage.multiplier + c)),
        negative_multiplier(load(stage.negative_multiplier + c)),
        shift(load(stage.shift + c)),
        even_addend(hn::LoadU(kWide, stage.addend + c)),
        odd_addend(hn::LoadU(kWide, stage.addend + c + kLanes / 2)),
        negative_drop(hn::Set(kWide, stage.negative_drop)) {}

  HWY_INLINE Words operator()(Words sum) const {
    const Words chosen = hn::IfNegativeThenElse(sum, negative_multiplier, multiplier);
    auto even = hn::Add(hn::MulEven(sum, chosen), even_addend);
    auto odd = hn::Add(hn::MulEven(hn::DupOdd(sum), hn::DupOdd(chosen)), odd_addend);
    if constexpr (kBySign) {
      const Words signs = hn::BroadcastSignBit(sum);
      even = hn::Sub(even, hn::And(hn::BitCast(kWide, signs), negative_drop));
      odd = hn::Sub(odd, hn::And(hn::BitCast(kWide, hn::DupOdd(signs)), negative_drop));
    }
    return hn::Shr(hn::OddEven(hn::BitCast(kWords, odd), hn::DupOdd(hn::BitCast(kWords, even))), shift);
  }
};

/// ONNX Runtime's stage, in the floats that define it.
struct FloatProducts {
  static constexpr hn::Rebind<float, decltype(kWords)> kFloats{};
  hn::Vec<decltype(kFloats)> factor, negative_factor;
  Words origin;

  HWY_INLINE FloatProducts(const StageTables& stage, ptrdiff_t c)
      : factor(hn::LoadU(kFloats, stage.factor + c)),
        negative_factor(hn::LoadU(kFloats, stage.negative_factor + c)),
        origin(hn::Sub(hn::BitCast(kWords, hn::Set(kFloats, kRounder)), hn::Set(kWords, stage.zero_point))) {}

  HWY_INLINE Words operator()(Words sum) const {
    const auto real = hn::ConvertTo(kFloats, sum);
    // A float above the rounder keeps its order as an integer, so only the low side needs a limit.
    const auto scaled =
        hn::Max(hn::Mul(real, hn::IfNegativeThenElse(real, negative_factor, factor)), hn::Set(kFloats, -512));
    return hn::Sub(hn::BitCast(kWords, hn::Add(scaled, hn::Set(kFloats, kRounder))), origin);
  }
};

/// One vector of channels.
template <class Scale, bool kPooled, bool kPlain>
void finish_column(const FinishJob& given, ptrdiff_t column) {
  constexpr hn::Rebind<int8_t, decltype(kWords)> kBytes;
  const FinishJob job = given;
  const StageTables stage = *job.stage;
  const size_t count = HWY_MIN(kLanes, job.channels - column);
  const Words offset = load(stage.offset + job.first_channel + column);
  const Scale scale(stage, job.first_channel + column);
  const int32_t* sums = job.sums + column;
  int8_t* out = job.out + column;
  for (int row = 0; row < job.rows; ++row, sums += job.sum_pitch, out += job.out_pitch) {
    const auto sum_at = [&](ptrdiff_t step) { return hn::Add(load(sums + step), offset); };
    Words sum = sum_at(0);
    if constexpr (kPooled)
      sum = hn::Max(hn::Max(sum, sum_at(job.pool_right)),
                    hn::Max(sum_at(job.pool_down), sum_at(job.pool_down + job.pool_right)));
    Words value = scale(sum);
    if constexpr (!kPlain)
      value = stage.wrap ? hn::ShiftRight<24>(hn::ShiftLeft<24>(value)) : hn::Max(value, hn::Set(kWords, stage.lowest));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    hn::Vec<decltype(kBytes)> bytes{_mm512_cvtsepi32_epi8(value.raw)};
    if constexpr (!kPlain) bytes = hn::Xor(bytes, hn::Set(kBytes, static_cast<int8_t>(stage.flip)));
    _mm_mask_storeu_epi8(out, static_cast<__mmask16>((1U << count) - 1), bytes.raw);
#else
    auto bytes = hn::DemoteTo(kBytes, value);
    if constexpr (!kPlain) bytes = hn::Xor(bytes, hn::Set(kBytes, static_cast<int8_t>(stage.flip)));
    if (HWY_LIKELY(count == kLanes)) {
      hn::StoreU(bytes, kBytes, out);
    } else {
      int8_t whole[kLanes];
      hn::StoreU(bytes, kBytes, whole);
      for (size_t i = 0; i < count % kLanes; ++i) out[i] = whole[i];
    }
#endif
  }
}

template <class Scale>
void finish_columns(const FinishJob& job) {
  const bool plain = !job.stage->wrap && job.stage->lowest == -128 && job.stage->flip == 0;
  const auto finish_one = job.pool_right != 0
                              ? (plain ? finish_column<Scale, true, true> : finish_column<Scale, true, false>)
                              : (plain ? finish_column<Scale, false, true> : finish_column<Scale, false, false>);
  for (ptrdiff_t column = 0; column < job.channels; column += kLanes) finish_one(job, column);
}

#endif

inline void finish_before_table(const FinishJob& job) {
  const StageTables& stage = *job.stage;
#if HWY_TARGET != HWY_SCALAR
  if (stage.addend != nullptr)
    return stage.negative_drop != 0 ? finish_columns<HighHalves<true>>(job) : finish_columns<HighHalves<false>>(job);
  if (stage.factor != nullptr) return finish_columns<FloatProducts>(job);
#endif
  if (stage.rounds_twice || stage.rounds_to_floats || stage.fraction != nullptr)
    return stage.late_activation ? finish_general<true, true>(job) : finish_general<false, true>(job);
  stage.late_activation ? finish_general<true, false>(job) : finish_general<false, false>(job);
}

inline void finish(const FinishJob& job) {
  const StageTables& stage = *job.stage;
  finish_before_table(job);
  for (ptrdiff_t row = 0; stage.table != nullptr && row < job.rows; ++row) {
    int8_t* out = job.out + row * job.out_pitch;
    const int8_t* table = stage.table;
#pragma GCC unroll 8
    for (int i = 0, count = job.channels; i < count; ++i) out[i] = table[static_cast<uint8_t>(out[i])];
  }
}

}  // namespace goldvec::engine::GOLDVEC_PATH
