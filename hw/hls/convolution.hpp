// A weight-stationary array: one kernel tap's kFilters x kBlock weights stay in registers while the tile streams past.
#pragma once

#include "output_stage.hpp"
#include "tile.hpp"

namespace goldvec {
namespace pl {

/// One copy per lane, so that all lanes look up in the same cycle.
inline void load_table(Stream& parameters, uint8_t tables[kBlock][256]) {
  uint64_t word = 0;
  for (int i = 0; i < 256; ++i) {
#pragma HLS PIPELINE II = 1
    word = i % 8 == 0 ? receive(parameters) : word >> 8;
    for (int lane = 0; lane < kBlock; ++lane) tables[lane][i] = static_cast<uint8_t>(word);
  }
}

inline void load_constants(Stream& parameters, FilterConstants constants[kFilters]) {
  for (int filter = 0; filter < kFilters; ++filter) {
#pragma HLS PIPELINE II = 3
    const uint64_t addends = receive(parameters);
    const uint64_t multipliers = receive(parameters);
    constants[filter] = {static_cast<int32_t>(addends), static_cast<int32_t>(addends >> 32),
                         static_cast<int32_t>(multipliers), static_cast<int32_t>(multipliers >> 32),
                         static_cast<uint8_t>(receive(parameters))};
  }
}

inline void start_sums(const FilterConstants constants[kFilters], int pixels, int32_t sums[kTilePixels][kFilters]) {
  for (int pixel = 0; pixel < pixels; ++pixel) {
#pragma HLS LOOP_TRIPCOUNT max = kTilePixels
#pragma HLS PIPELINE II = 1
    for (int filter = 0; filter < kFilters; ++filter) sums[pixel][filter] = constants[filter].first_sum;
  }
}

inline void accumulate_tap(Stream& parameters, const uint64_t cells[kTileCells], TapWalk walk, int pixels,
                           int32_t sums[kTilePixels][kFilters]) {
  int16_t weights[kBlock][kFilters];
#pragma HLS ARRAY_PARTITION variable = weights complete dim = 0
  for (int filter = 0; filter < kFilters; ++filter) {
#pragma HLS PIPELINE II = 1
    const uint64_t word = receive(parameters);
    for (int lane = 0; lane < kBlock; ++lane) weights[lane][filter] = int16_t{byte_of(word, lane)};
  }
  for (int pixel = 0; pixel < pixels; ++pixel) {
#pragma HLS LOOP_TRIPCOUNT max = kTilePixels
#pragma HLS PIPELINE II = 1
    const uint64_t word = walk.next(cells);
    for (int filter = 0; filter < kFilters; ++filter) {
      int32_t dot = 0;
      for (int lane = 0; lane < kBlock; ++lane)
        dot += static_cast<int16_t>(weights[lane][filter] * byte_of(word, lane));
      sums[pixel][filter] += dot;
    }
  }
}

inline void send_outputs(const int32_t sums[kTilePixels][kFilters], const FilterConstants constants[kFilters],
                         const uint8_t tables[kBlock][256], const Registers& registers, bool last_group,
                         Stream& results) {
  const int pixels = tile_pixels(registers);
  for (int block = 0; block < kBlocksPerGroup; ++block) {
    for (int pixel = 0; pixel < pixels; ++pixel) {
#pragma HLS LOOP_TRIPCOUNT max = kTilePixels
#pragma HLS PIPELINE II = 1
      uint64_t word = 0;
      for (int lane = 0; lane < kBlock; ++lane) {
        const int filter = block * kBlock + lane;
        const uint8_t byte = output_byte(sums[pixel][filter], constants[filter], registers);
        word |= at_lane(registers[kUseTable] != 0 ? tables[lane][byte] : byte, lane);
      }
      send(results, word, last_group && block == kBlocksPerGroup - 1 && pixel == pixels - 1);
    }
  }
}

inline void convolve_tile(Stream& pixels, Stream& parameters, const Registers& registers, uint64_t cells[kTileCells],
                          Stream& results) {
  int32_t sums[kTilePixels][kFilters];
  FilterConstants constants[kFilters];
  uint8_t tables[kBlock][256];
#pragma HLS ARRAY_PARTITION variable = sums complete dim = 2
#pragma HLS ARRAY_PARTITION variable = constants complete dim = 1
#pragma HLS ARRAY_PARTITION variable = tables complete dim = 1
  if (registers[kUseTable] != 0) load_table(parameters, tables);
  for (int group = 0; group < registers[kGroups]; ++group) {
    load_constants(parameters, constants);
    start_sums(constants, tile_pixels(registers), sums);
    for (int block = 0; block < registers[kBlocks]; ++block) {
      load_cells(pixels, registers, cells);
      for (int ky = 0; ky < registers[kKernelRows]; ++ky) {
        for (int kx = 0; kx < registers[kKernelColumns]; ++kx) {
          accumulate_tap(parameters, cells, TapWalk(registers, ky, kx), tile_pixels(registers), sums);
        }
      }
    }
    send_outputs(sums, constants, tables, registers, group == registers[kGroups] - 1, results);
  }
}

}  // namespace pl
}  // namespace goldvec
