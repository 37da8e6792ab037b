// The stage that turns sums into bytes, pools them if asked, and sends them.
#pragma once

#include "buffers.hpp"
#include "output_stage.hpp"

namespace goldvec {
namespace pl {

inline void send(Stream& stream, uint64_t word, bool last) {
  Beat beat;
  beat.data = word;
  beat.keep = 0xFF;
  beat.strb = 0xFF;
  beat.last = last ? 1 : 0;
  stream.write(beat);
}

/// One copy per lane, so that all lanes look up in the same cycle.
inline void read_table(hls::stream<uint64_t>& constants, uint8_t tables[kBlock][256]) {
  uint64_t word = 0;
  for (int i = 0; i < 256; ++i) {
#pragma HLS PIPELINE II = 1
    GOLDVEC_ITERATION(i, 1)
    word = i % 8 == 0 ? constants.read() : word >> 8;
    for (int lane = 0; lane < kBlock; ++lane) tables[lane][i] = static_cast<uint8_t>(word);
  }
}

inline void read_constants(hls::stream<uint64_t>& constants, int count, FilterConstants filters[kFilters]) {
  for (int filter = 0; filter < count; ++filter) {
#pragma HLS LOOP_TRIPCOUNT max = kFilters
#pragma HLS PIPELINE II = kConstantWords
    GOLDVEC_ITERATION(filter, kConstantWords)
    const uint64_t addends = constants.read();
    const uint64_t multipliers = constants.read();
    filters[filter] = {static_cast<int32_t>(addends), static_cast<int32_t>(addends >> 32),
                       static_cast<int32_t>(multipliers), static_cast<int32_t>(multipliers >> 32),
                       static_cast<uint8_t>(constants.read())};
  }
}

/// A fused 2x2 pool takes the largest sum before the output stage, which the compiler allows only where the stage
/// keeps their order. Each iteration reads two adjacent pixels, so a pooled word takes two.
inline void send_block(hls::read_lock<SumBuffer>& sums, int block, const FilterConstants filters[kFilters],
                       const uint8_t tables[kBlock][256], const Registers& r, const Job& job, bool last_block,
                       Stream& results) {
#pragma HLS INLINE
  const int fused = r[kFusePool];
  const int columns = job.columns(r);
  const int count = job.rows(r) * columns >> fused;
  int32_t largest[kBlock] = {};
#pragma HLS ARRAY_PARTITION variable = largest complete dim = 1
  int row_start = 0;
  int column = 0;
  for (int i = 0; i < count; ++i) {
#pragma HLS LOOP_TRIPCOUNT max = kTilePixels
#pragma HLS PIPELINE II = kStoreInterval
    GOLDVEC_ITERATION(i, kStoreInterval)
    const bool lower_row = (i & fused) != 0;
    const int pixel = row_start + column + (lower_row ? columns : 0);
    const Sums& left = sums[pixel];
    const Sums& right = sums[pixel + fused];
    for (int lane = 0; lane < kBlock; ++lane) {
      const int filter = block * kBlock + lane;
      const int32_t pair = greater(static_cast<int32_t>(left.of[filter]), static_cast<int32_t>(right.of[filter]));
      largest[lane] = lower_row ? greater(largest[lane], pair) : pair;
    }
    if (fused != 0 && !lower_row) continue;
    uint64_t word = 0;
    for (int lane = 0; lane < kBlock; ++lane) {
      const uint8_t byte = output_byte(largest[lane], filters[block * kBlock + lane], r);
      word |= at_lane(r[kUseTable] != 0 ? tables[lane][byte] : byte, lane);
    }
    send(results, word, last_block && i == count - 1);
    column += 1 + fused;
    if (column == columns) {
      column = 0;
      row_start += columns << fused;
    }
  }
}

inline void store_outputs(hls::stream_of_blocks<SumBuffer>& sum_buffers, hls::stream<uint64_t>& constants,
                          const Registers r, Stream& results) {
  FilterConstants filters[kFilters];
  uint8_t tables[kBlock][256];
#pragma HLS ARRAY_PARTITION variable = filters cyclic factor = kBlock dim = 1
#pragma HLS ARRAY_PARTITION variable = tables complete dim = 1
  if (r[kUseTable] != 0) read_table(constants, tables);
  for (Job job; job.exists(r); job = job.next(r)) {
    hls::read_lock<SumBuffer> sums(sum_buffers);
    read_constants(constants, job.blocks(r) * kBlock, filters);
    for (int block = 0; block < job.blocks(r); ++block)
      send_block(sums, block, filters, tables, r, job, block == job.blocks(r) - 1 && !job.next(r).exists(r), results);
  }
}

}  // namespace pl
}  // namespace goldvec
