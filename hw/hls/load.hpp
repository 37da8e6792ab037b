// The two stages that fill the array's buffers.
#pragma once

#include "buffers.hpp"

namespace goldvec {
namespace pl {

inline uint64_t receive(Stream& stream) { return stream.read().data.to_uint64(); }

inline uint64_t in_every_lane(int byte) {
  const uint64_t pair = at_lane(byte, 0) | at_lane(byte, 1);
  return pair | pair << 16 | pair << 32 | pair << 48;
}

/// Padding is made here and never transferred.
inline void load_step_cells(Stream& pixels, const Registers& r, const Job& job,
                            hls::stream_of_blocks<CellBuffer>& out) {
  hls::write_lock<CellBuffer> cells(out);
  // The datapath is signed. Flipping the top bit of an unsigned byte subtracts 128, which the compiler allows for.
  const uint64_t flip = r[kInputUnsigned] != 0 ? 0x8080808080808080 : 0;
  const int left = job.cell_left(r);
  const int right = left + job.cell_columns(r);
  const int count = job.cell_rows(r) * job.cell_columns(r);
  int y = job.cell_top(r);
  int x = left;
  uint64_t previous = 0;
  for (int i = 0; i < count; ++i) {
#pragma HLS LOOP_TRIPCOUNT max = kTileCells
#pragma HLS PIPELINE II = 1
    GOLDVEC_ITERATION(i, 1)
    const bool inside = y >= 0 && y < r[kInputRows] && x >= 0 && x < r[kInputColumns];
    const uint64_t word = (inside ? receive(pixels) : in_every_lane(r[kPadByte])) ^ flip;
    cells[i] = r[kPairColumns] != 0 ? (previous & 0xFFFFFFFF) | word << 32 : word;
    previous = word;
    if (++x == right) {
      x = left;
      ++y;
    }
  }
}

inline void load_cells(Stream& pixels, const Registers r, hls::stream_of_blocks<CellBuffer>& out) {
  for (Job job; job.exists(r); job = job.next(r)) {
    for (int block = 0; block < r[kInputBlocks]; ++block) {
      for (int tap = 0; tap < tap_count(r); tap += kTaps) load_step_cells(pixels, r, job, out);
    }
  }
}

inline void forward(Stream& parameters, int count, hls::stream<uint64_t>& constants) {
  for (int i = 0; i < count; ++i) {
#pragma HLS LOOP_TRIPCOUNT max = kFilters
#pragma HLS PIPELINE II = 1
    GOLDVEC_ITERATION(i, 1)
    constants.write(receive(parameters));
  }
}

inline void load_step_weights(Stream& parameters, int taps, int filters, hls::stream_of_blocks<WeightBuffer>& out) {
  hls::write_lock<WeightBuffer> weights(out);
  Tap staged{};
#pragma HLS ARRAY_PARTITION variable = staged.of complete dim = 1
  int tap = 0;
  int filter = 0;
  for (int i = 0; i < taps * filters; ++i) {
#pragma HLS LOOP_TRIPCOUNT max = kFilters
#pragma HLS PIPELINE II = 1
    GOLDVEC_ITERATION(i, 1)
    staged.of[filter] = receive(parameters);
    if (++filter == filters) {
      filter = 0;
      weights[tap++] = staged;
    }
  }
}

/// The output stage's constants come in the same stream, and are passed on.
inline void load_weights(Stream& parameters, const Registers r, hls::stream_of_blocks<WeightBuffer>& out,
                         hls::stream<uint64_t>& constants) {
  forward(parameters, r[kUseTable] * kTableWords, constants);
  for (Job job; job.exists(r); job = job.next(r)) {
    const int filters = job.blocks(r) * kBlock;
    forward(parameters, kConstantWords * filters, constants);
    for (int block = 0; block < r[kInputBlocks]; ++block) {
      for (int tap = 0; tap < tap_count(r); tap += kTaps)
        load_step_weights(parameters, r[kPool] != 0 ? 0 : lesser(kTaps, tap_count(r) - tap), filters, out);
    }
  }
}

}  // namespace pl
}  // namespace goldvec
