#pragma once

#include "goldvec/sim/engine/kernels/vector.hpp"

namespace goldvec::engine::GOLDVEC_PATH {

/// Sums of any width, in loops for the compiler to vectorise. This file is compiled with wrapping signed arithmetic.

template <class Lane, bool kChannelwise, bool kRounds, bool kSaturates>
void add_products_as(const ProductJob<Lane>& given) {
  const ProductJob<Lane> job = given;
  const Lane half = (Lane{1} << job.shift) >> 1;
  const Lane mask = (Lane{1} << job.shift) - 1;
  const Lane if_positive = job.rounding.halves_positive * half + job.rounding.nudge_positive;
  const Lane if_negative = job.rounding.halves_negative * half + job.rounding.nudge_negative;
  Lane sums[kProductLanes];
  std::memcpy(sums, job.sums, sizeof sums);
  for (ptrdiff_t term = 0; term < job.terms; ++term) {
    const Lane* cells = job.window + job.places[term];
    const Lane* weights = job.weights + term * kProductLanes;
#pragma GCC unroll 1
    for (int lane = 0; lane < kProductLanes; ++lane) {
      const Lane product = weights[lane] * cells[kChannelwise ? lane : 0];
      Lane shifted = product >> job.shift;
      if constexpr (kRounds) {
        const Lane addend = (product < 0 ? if_negative : if_positive) + (-(shifted & 1) & job.rounding.nudge_if_odd);
        shifted += ((product & mask) + addend) >> job.shift;
      }
      if constexpr (kSaturates) {
        const Lane sum = sums[lane] + HWY_MIN(HWY_MAX(shifted, job.lowest), job.highest);
        sums[lane] = HWY_MIN(HWY_MAX(sum, job.lowest), job.highest);
      } else {
        sums[lane] += shifted;
      }
    }
  }
  std::memcpy(job.sums, sums, sizeof sums);
}

template <class Lane, bool kChannelwise, bool kRounds>
void add_rounded_products(const ProductJob<Lane>& job) {
  if (job.saturates) return add_products_as<Lane, kChannelwise, kRounds, true>(job);
  add_products_as<Lane, kChannelwise, kRounds, false>(job);
}

template <class Lane, bool kChannelwise>
void add_products_of_cells(const ProductJob<Lane>& job) {
  const bool floors = job.rounding.halves_positive == 0 && job.rounding.halves_negative == 0;
  if (job.shift == 0 || floors) return add_rounded_products<Lane, kChannelwise, false>(job);
  add_rounded_products<Lane, kChannelwise, true>(job);
}

template <class Lane>
void add_products(const ProductJob<Lane>& job) {
  if (job.is_channelwise) return add_products_of_cells<Lane, true>(job);
  add_products_of_cells<Lane, false>(job);
}

inline void add_shifted(const int32_t* parts, int shift, size_t count, int64_t* sums) {
  for (size_t i = 0; i < count; ++i) sums[i] += int64_t{parts[i]} << shift;
}

}  // namespace goldvec::engine::GOLDVEC_PATH
