// A weight-stationary array: one tap's kFilters x kBlock weights stay in registers while the tile sweeps past.
#pragma once

#include "buffers.hpp"

namespace goldvec {
namespace pl {

/// Two filters' weights share one 25-bit DSP operand, as upper * 2^17 + lower. With weights in -127..127, four
/// products may be summed before the lower sum could reach the upper one.
constexpr int kPackShift = 17;
constexpr int kChain = 4;

using PackedTap = int32_t[kFilters / 2][kBlock];

inline void pack(const Tap& tap, PackedTap packed) {
#pragma HLS INLINE
  for (int filter = 0; filter < kFilters; filter += 2) {
    for (int lane = 0; lane < kBlock; ++lane) {
      const int32_t both = byte_of(tap.of[filter + 1], lane) * (1 << kPackShift) + byte_of(tap.of[filter], lane);
      // Sign-extending from 25 bits tells the synthesiser that one DSP will do.
      packed[filter / 2][lane] = static_cast<int32_t>(static_cast<uint32_t>(both) << 7) >> 7;
    }
  }
}

inline void add_products(const PackedTap packed, uint64_t cell, Sums& sums) {
#pragma HLS INLINE
  for (int filter = 0; filter < kFilters; filter += 2) {
    for (int first = 0; first < kBlock; first += kChain) {
      int64_t both = 0;
      for (int lane = first; lane < first + kChain; ++lane)
        both += int64_t{packed[filter / 2][lane]} * byte_of(cell, lane);
      // A negative lower sum has borrowed one from the upper.
      const int64_t upper = (both + (1 << (kPackShift - 1))) >> kPackShift;
      sums.of[filter] += static_cast<uint32_t>(both - upper * (1 << kPackShift));
      sums.of[filter + 1] += static_cast<uint32_t>(upper);
    }
  }
}

inline void keep_larger(uint64_t cell, bool first, Sums& sums) {
#pragma HLS INLINE
  for (int lane = 0; lane < kBlock; ++lane) {
    if (first || byte_of(cell, lane) > static_cast<int8_t>(sums.of[lane])) sums.of[lane] = byte_of(cell, lane);
  }
}

/// Where a tap's cell lies for the tile's first pixel.
struct TapCursor {
  int row_start = 0;
  int column = 0;

  int cell(const Registers& r) const { return row_start + first_tap_column(r) + (column << r[kPairColumns]); }
  TapCursor next(const Registers& r, int line) const {
    return column + 1 < tap_columns(r) ? TapCursor{row_start, column + 1} : TapCursor{row_start + line, 0};
  }
};

/// One loop over taps and pixels, so that the pipeline fills once a step and not once a tap.
inline void run_step(hls::stream_of_blocks<CellBuffer>& cell_buffers,
                     hls::stream_of_blocks<WeightBuffer>& weight_buffers, const Registers& r, const Job& job, int taps,
                     bool first_step, TapCursor& cursor, hls::write_lock<SumBuffer>& sums) {
#pragma HLS INLINE
  hls::read_lock<CellBuffer> cells(cell_buffers);
  hls::read_lock<WeightBuffer> weights(weight_buffers);
  PackedTap packed = {};
#pragma HLS ARRAY_PARTITION variable = packed complete dim = 0
  const int columns = job.columns(r);
  const int pixels = job.rows(r) * columns;
  const int sweep = greater(pixels, kLeastSweep);
  const int line = job.cell_columns(r);
  const int line_step = line * r[kStrideY];
  int tap = 0;
  int pixel = 0;
  int column = 0;
  int row_start = 0;
  int cell = 0;
  for (int i = 0; i < taps * sweep; ++i) {
#pragma HLS LOOP_TRIPCOUNT max = kTilePixels
#pragma HLS PIPELINE II = 1
#pragma HLS DEPENDENCE variable = sums inter distance = kLeastSweep true
    GOLDVEC_ITERATION(i, 1)
    if (pixel == 0) {
      if (r[kPool] == 0) pack(weights[tap], packed);
      cell = row_start = cursor.cell(r);
      column = 0;
    }
    if (pixel < pixels) {
      const bool first = first_step && tap == 0;
      Sums total = first ? Sums{} : sums[pixel];
      r[kPool] != 0 ? keep_larger(cells[cell], first, total) : add_products(packed, cells[cell], total);
      sums[pixel] = total;
    }
    cell += r[kStrideX];
    if (++column == columns) {
      column = 0;
      cell = row_start += line_step;
    }
    if (++pixel == sweep) {
      pixel = 0;
      ++tap;
      cursor = cursor.next(r, line);
    }
  }
}

inline void run_array(hls::stream_of_blocks<CellBuffer>& cells, hls::stream_of_blocks<WeightBuffer>& weights,
                      const Registers r, hls::stream_of_blocks<SumBuffer>& out) {
  for (Job job; job.exists(r); job = job.next(r)) {
    hls::write_lock<SumBuffer> sums(out);
    for (int block = 0; block < r[kInputBlocks]; ++block) {
      TapCursor cursor;
      for (int tap = 0; tap < tap_count(r); tap += kTaps)
        run_step(cells, weights, r, job, lesser(kTaps, tap_count(r) - tap), block == 0 && tap == 0, cursor, sums);
    }
  }
}

}  // namespace pl
}  // namespace goldvec
