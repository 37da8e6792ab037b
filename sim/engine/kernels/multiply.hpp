#pragma once

#include "goldvec/sim/engine/kernels/vector.hpp"

namespace goldvec::engine::GOLDVEC_PATH {

/// kRows x kVectors sums, held in registers over the whole depth.
template <int kTerms, int kRows, int kVectors>
HWY_INLINE const uint8_t* multiply_tile(const MultiplyJob& job, int first_row, const uint8_t* upcoming) {
  Words sums[kRows * kVectors];
  const uint8_t* rows[kRows];
#pragma GCC unroll 16
  for (int i = 0; i < kRows * kVectors; ++i) sums[i] = hn::Zero(kWords);
// Rows past the last repeat it: their windows may lie outside the image.
#pragma GCC unroll 8
  for (int r = 0; r < kRows; ++r) rows[r] = job.image + job.row_offsets[HWY_MIN(first_row + r, job.rows - 1)];
  const int32_t* weights = job.weights;
  const ptrdiff_t upcoming_step = job.upcoming_step;
  for (int segment = 0; segment < job.segments; ++segment) {
    ptrdiff_t at = job.segment_offsets[segment];
    const ptrdiff_t end = at + ptrdiff_t{4} * job.words;
    do {
      Words columns[kVectors];
#pragma GCC unroll 2
      for (int v = 0; v < kVectors; ++v) columns[v] = load(weights + v * kLanes);
#pragma GCC unroll 8
      for (int r = 0; r < kRows; ++r) {
        int32_t word = 0;
        std::memcpy(&word, rows[r] + at, sizeof word);
        const Words cells = hn::Set(kWords, word);
#pragma GCC unroll 2
        for (int v = 0; v < kVectors; ++v)
          sums[r * kVectors + v] = dot<kTerms>(sums[r * kVectors + v], cells, columns[v]);
      }
      __builtin_prefetch(upcoming, 0, 2);
      upcoming += upcoming_step;
      weights += kVectors * kLanes;
      at += 4;
    } while (at != end);
  }
  int32_t* out = job.sums + first_row * kLanes * kVectors;
#pragma GCC unroll 16
  for (int i = 0; i < kRows * kVectors; ++i) store(sums[i], out + i * kLanes);
  return upcoming;
}

template <int kTerms, int kVectors>
void multiply_rows(const MultiplyJob& job) {
  const uint8_t* upcoming = job.upcoming;
  // A dense layer on one input.
  if (job.rows == 1) return void(multiply_tile<kTerms, 1, kVectors>(job, 0, upcoming));
  int row = 0;
  for (; job.rows - row > kTileRows - 4; row += kTileRows)
    upcoming = multiply_tile<kTerms, kTileRows, kVectors>(job, row, upcoming);
  if (kTileRows > 4 && row < job.rows) multiply_tile<kTerms, 4, kVectors>(job, row, upcoming);
}

template <int kTerms>
void multiply(const MultiplyJob& job) {
  job.columns == kLanes ? multiply_rows<kTerms, 1>(job) : multiply_rows<kTerms, 2>(job);
}

}  // namespace goldvec::engine::GOLDVEC_PATH
