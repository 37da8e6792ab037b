// Max pooling of any window, one block of channels at a time.
#pragma once

#include "tile.hpp"

namespace goldvec {
namespace pl {

inline uint64_t larger_bytes(uint64_t a, uint64_t b) {
#pragma HLS INLINE
  uint64_t word = 0;
  for (int lane = 0; lane < kBlock; ++lane)
    word |= at_lane(byte_of(a, lane) > byte_of(b, lane) ? byte_of(a, lane) : byte_of(b, lane), lane);
  return word;
}

inline void pool_tile(Stream& pixels, const Registers& registers, uint64_t cells[kTileCells], Stream& results) {
  uint64_t largest[kTilePixels];
  const int count = tile_pixels(registers);
  for (int block = 0; block < registers[kBlocks]; ++block) {
    load_cells(pixels, registers, cells);
    for (int ky = 0; ky < registers[kKernelRows]; ++ky) {
      for (int kx = 0; kx < registers[kKernelColumns]; ++kx) {
        TapWalk walk(registers, ky, kx);
        const bool last_tap = ky == registers[kKernelRows] - 1 && kx == registers[kKernelColumns] - 1;
        for (int pixel = 0; pixel < count; ++pixel) {
#pragma HLS LOOP_TRIPCOUNT max = kTilePixels
#pragma HLS PIPELINE II = 1
          const uint64_t cell = walk.next(cells);
          const uint64_t word = ky == 0 && kx == 0 ? cell : larger_bytes(largest[pixel], cell);
          largest[pixel] = word;
          if (last_tap)
            send(results, word ^ sign_flip(registers), block == registers[kBlocks] - 1 && pixel == count - 1);
        }
      }
    }
  }
}

}  // namespace pl
}  // namespace goldvec
