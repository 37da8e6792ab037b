#pragma once

#include "goldvec/sim/engine/kernels/vector.hpp"

namespace goldvec::engine::GOLDVEC_PATH {

constexpr hn::ScalableTag<int64_t> kWideValues;
constexpr hn::RebindToUnsigned<decltype(kWideValues)> kWideBits;
using WideValues = hn::Vec<decltype(kWideValues)>;
constexpr int kWideLanes = static_cast<int>(hn::MaxLanes(kWideValues));

template <class Integer>
HWY_INLINE WideValues load_columns(const Integer* constants, int count) {
  int64_t lanes[kWideLanes]{};
  for (int lane = 0; lane < count; ++lane) lanes[lane] = constants[lane];
  return hn::LoadU(kWideValues, lanes);
}

HWY_INLINE WideValues low_half(WideValues values) { return hn::And(values, hn::Set(kWideValues, 0xFFFFFFFF)); }

HWY_INLINE WideValues unsigned_shift(WideValues values, WideValues counts) {
  return hn::BitCast(kWideValues, hn::BitCast(kWideBits, values) >> hn::BitCast(kWideBits, counts));
}

/// The product of the low halves, as unsigned numbers.
HWY_INLINE WideValues multiply_halves(WideValues first, WideValues second) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(kWideValues, hn::GetLane(low_half(first)) * hn::GetLane(low_half(second)));
#else
  constexpr hn::Repartition<uint32_t, decltype(kWideValues)> kHalves;
  return hn::BitCast(kWideValues, hn::MulEven(hn::BitCast(kHalves, first), hn::BitCast(kHalves, second)));
#endif
}

/// What one sign of value is scaled by, in each column.
struct WideFactor {
  WideValues multiplier, shift, addend;
};

HWY_INLINE WideFactor load_factor(const WideScaleJob::Factors& factors, int first, int count, int halves, int nudge) {
  int64_t addends[kWideLanes]{};
  for (int lane = 0; lane < count; ++lane) {
    const int shift = factors.shifts[first + lane];
    addends[lane] = shift == 0 ? 0 : (int64_t{halves} << (shift - 1)) + nudge;
  }
  return {load_columns(factors.multipliers + first, count), load_columns(factors.shifts + first, count),
          hn::LoadU(kWideValues, addends)};
}

/// (value * multiplier + addend) >> shift, by schoolbook multiplication in digits of 32 bits.
HWY_INLINE WideValues scale_values(WideValues value, const WideFactor& factor) {
  const WideValues digit = hn::Set(kWideValues, 32);
  const WideValues low = multiply_halves(value, factor.multiplier) + low_half(factor.addend);
  // Read as unsigned, a negative value's upper digit is 2^32 too large.
  const WideValues excess = hn::And(hn::BroadcastSignBit(value), hn::ShiftLeft<32>(factor.multiplier));
  const WideValues upper_product = multiply_halves(unsigned_shift(value, digit), factor.multiplier) - excess;
  const WideValues high = upper_product + unsigned_shift(factor.addend, digit) + unsigned_shift(low, digit);
  const WideValues low_shift = hn::Min(factor.shift, digit);
  return ((high << (digit - low_shift)) >> (factor.shift - low_shift)) + unsigned_shift(low_half(low), low_shift);
}

inline void scale_wide(const WideScaleJob& given) {
  const WideScaleJob job = given;
  const WideValues offset = hn::Set(kWideValues, job.offset);
  const WideValues lowest = hn::Set(kWideValues, job.lowest);
  const WideValues highest = hn::Set(kWideValues, job.highest);
  for (int first = 0; first < job.columns; first += kWideLanes) {
    const int count = HWY_MIN(kWideLanes, job.columns - first);
    const WideValues bias = load_columns(job.biases + first, count);
    const WideFactor positive =
        load_factor(job.positive, first, count, job.rounding.halves_positive, job.rounding.nudge_positive);
    const WideFactor negative =
        load_factor(job.negative, first, count, job.rounding.halves_negative, job.rounding.nudge_negative);
    int64_t* values = job.values + first;
    for (int row = 0; row < job.rows; ++row, values += job.pitch) {
      const WideValues value = hn::LoadU(kWideValues, values) + bias;
      const auto is_negative = value < hn::Zero(kWideValues);
      const WideFactor factor{hn::IfThenElse(is_negative, negative.multiplier, positive.multiplier),
                              hn::IfThenElse(is_negative, negative.shift, positive.shift),
                              hn::IfThenElse(is_negative, negative.addend, positive.addend)};
      hn::StoreU(hn::Min(hn::Max(scale_values(value, factor) + offset, lowest), highest), kWideValues, values);
    }
  }
}

}  // namespace goldvec::engine::GOLDVEC_PATH
