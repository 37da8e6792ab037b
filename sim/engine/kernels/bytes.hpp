#pragma once

#include "goldvec/sim/engine/kernels/vector.hpp"

/// Element-wise work on lines of bytes.
namespace goldvec::engine::GOLDVEC_PATH {

inline void copy_flipped(const int8_t* HWY_RESTRICT from, uint8_t flip, size_t count, uint8_t* HWY_RESTRICT to) {
  for (size_t i = 0; i < count; ++i) to[i] = static_cast<uint8_t>(from[i] ^ flip);
}

inline void widen_flipped(const int8_t* HWY_RESTRICT from, uint8_t flip, size_t count, int16_t* HWY_RESTRICT to) {
  for (size_t i = 0; i < count; ++i) to[i] = int16_t{static_cast<int8_t>(from[i] ^ flip)};
}

inline void max_flipped(const int8_t* HWY_RESTRICT from, uint8_t flip, size_t count, int8_t* HWY_RESTRICT largest) {
  for (size_t i = 0; i < count; ++i) largest[i] = HWY_MAX(largest[i], static_cast<int8_t>(from[i] ^ flip));
}

inline void pool_line(const PoolLineJob& given) {
  const PoolLineJob job = given;
  constexpr hn::ScalableTag<int8_t> kBytes;
  const ptrdiff_t channels = job.channels;
  // With a stride of 1 the whole line is one run.
  const ptrdiff_t run = job.stride == 1 ? channels * job.count : channels;
  for (ptrdiff_t x = 0; x < (job.stride == 1 ? 1 : job.count); ++x) {
    const int8_t* window = job.line + x * job.stride * channels;
    for (ptrdiff_t c = 0; c < run; c += static_cast<ptrdiff_t>(hn::MaxLanes(kBytes))) {
      auto largest = hn::LoadU(kBytes, window + c);
      for (int k = 1; k < job.size; ++k) largest = hn::Max(largest, hn::LoadU(kBytes, window + k * channels + c));
      hn::StoreU(largest, kBytes, job.out + x * channels + c);
    }
  }
}

inline void add(const AddJob& given) {
  const AddJob job = given;
  constexpr hn::Rebind<int8_t, decltype(kWords)> kBytes;
  const auto term = [&](const int8_t* bytes, uint8_t flip, Words multipliers) {
    return hn::Mul(hn::PromoteTo(kWords, hn::Xor(hn::LoadU(kBytes, bytes), hn::Set(kBytes, static_cast<int8_t>(flip)))),
                   multipliers);
  };
  for (ptrdiff_t c = 0; c < job.columns; c += kLanes) {
    const Words first = load(job.first_multipliers + c);
    const Words second = load(job.second_multipliers + c);
    for (ptrdiff_t at = c; at < ptrdiff_t{job.rows} * job.columns; at += job.columns) {
      store(hn::Add(term(job.first + at, job.first_flip, first), term(job.second + at, job.second_flip, second)),
            job.sums + at);
    }
  }
}

}  // namespace goldvec::engine::GOLDVEC_PATH
