#pragma once

#include "goldvec/sim/engine/kernels/vector.hpp"

/// The output stage. It rounds by adding before a flooring shift, where the reference looks at the remainder.
namespace goldvec::engine::GOLDVEC_PATH {

HWY_INLINE int32_t add_wrapping(int32_t a, int32_t b) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
}

HWY_INLINE int32_t scale_rounded(int32_t value, int32_t multiplier, int64_t shift, const RoundingTerms& terms) {
  const int64_t product = int64_t{value} * multiplier;
  const int64_t half = (int64_t{1} << shift) >> 1;
  const int64_t halves = value < 0 ? terms.halves_negative : terms.halves_positive;
  const int64_t nudge =
      (value < 0 ? terms.nudge_negative : terms.nudge_positive) + (-((product >> shift) & 1) & terms.nudge_if_odd);
  const int64_t addend = (halves > 0 ? half : 0) + (halves > 1 ? half : 0) + (shift > 0 ? nudge : 0);
  return static_cast<int32_t>((product + addend) >> shift);
}

/// Any stage, in loops for the compiler to vectorise.
template <bool kLate>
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
      int32_t value = 0;
      if constexpr (kLate) {
        value = scale_rounded(sum, multiplier, stage.shift[c], stage.rounding) + stage.late_bias[c];
        value = scale_rounded(value, value < 0 ? negative_multiplier : 1, value < 0 ? stage.negative_shift : 0,
                              stage.rounding);
      } else {
        value = scale_rounded(sum, sum < 0 ? negative_multiplier : multiplier,
                              stage.shift[c] + (sum < 0 ? stage.negative_shift : 0), stage.rounding);
      }
      value = HWY_MAX(add_wrapping(value, stage.zero_point), lowest);
      out[i] = static_cast<int8_t>(HWY_MIN(value, highest) ^ stage.flip);
    }
  }
}

#if HWY_TARGET != HWY_SCALAR

/// The usual stage, for one vector of channels: only the high half of each 64-bit product matters.
template <bool kPooled, bool kPlain>
void finish_high_halves(const FinishJob& given, ptrdiff_t column) {
  constexpr hn::Repartition<int64_t, decltype(kWords)> kWide;
  constexpr hn::Rebind<int8_t, decltype(kWords)> kBytes;
  const FinishJob job = given;
  const StageTables stage = *job.stage;
  const ptrdiff_t c = job.first_channel + column;
  const size_t count = HWY_MIN(kLanes, job.channels - column);
  const Words offset = load(stage.offset + c);
  const Words multiplier = load(stage.multiplier + c);
  const Words negative_multiplier = load(stage.negative_multiplier + c);
  const Words shift = load(stage.shift + c);
  const auto even_addend = hn::LoadU(kWide, stage.addend + c);
  const auto odd_addend = hn::LoadU(kWide, stage.addend + c + kLanes / 2);
  const int32_t* sums = job.sums + column;
  int8_t* out = job.out + column;
  for (int row = 0; row < job.rows; ++row, sums += job.sum_pitch, out += job.out_pitch) {
    const auto sum_at = [&](ptrdiff_t step) { return hn::Add(load(sums + step), offset); };
    Words sum = sum_at(0);
    if constexpr (kPooled)
      sum = hn::Max(hn::Max(sum, sum_at(job.pool_right)),
                    hn::Max(sum_at(job.pool_down), sum_at(job.pool_down + job.pool_right)));
    const Words chosen = hn::IfNegativeThenElse(sum, negative_multiplier, multiplier);
    const auto even = hn::Add(hn::MulEven(sum, chosen), even_addend);
    const auto odd = hn::Add(hn::MulEven(hn::DupOdd(sum), hn::DupOdd(chosen)), odd_addend);
    Words value = hn::Shr(hn::OddEven(hn::BitCast(kWords, odd), hn::DupOdd(hn::BitCast(kWords, even))), shift);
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

#endif

inline void finish(const FinishJob& job) {
  const StageTables& stage = *job.stage;
  if (stage.addend == nullptr) {
    stage.late_activation ? finish_general<true>(job) : finish_general<false>(job);
  } else {
#if HWY_TARGET != HWY_SCALAR
    const bool plain = !stage.wrap && stage.lowest == -128 && stage.flip == 0;
    const auto finish_column = job.pool_right != 0
                                   ? (plain ? finish_high_halves<true, true> : finish_high_halves<true, false>)
                                   : (plain ? finish_high_halves<false, true> : finish_high_halves<false, false>);
    for (ptrdiff_t column = 0; column < job.channels; column += kLanes) finish_column(job, column);
#endif
  }
  for (ptrdiff_t row = 0; stage.table != nullptr && row < job.rows; ++row) {
    int8_t* out = job.out + row * job.out_pitch;
    for (int i = 0; i < job.channels; ++i) out[i] = stage.table[static_cast<uint8_t>(out[i])];
  }
}

}  // namespace goldvec::engine::GOLDVEC_PATH
