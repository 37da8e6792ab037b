// How the registers cut a layer into work. Every stage, the schedule compiler and the cycle model walk it alike:
// a job is one tile for one group of filters, and a step is one block of its input channels under a run of taps.
#pragma once

#include "registers.hpp"

namespace goldvec {
namespace pl {

/// A 64-bit word holds this many channels of one pixel: a block. Tensors lie in DDR as [block][row][column].
constexpr int kBlock = 8;
/// Words of the parameter stream for one filter's constants, and for a table.
constexpr int kConstantWords = 3;
constexpr int kTableWords = 256 / kBlock;
/// The output stage has half a block's lanes, so a word takes two cycles.
constexpr int kStoreInterval = 2;
/// A sum is read again no sooner than this many cycles after it was last read, by when it has been written back.
constexpr int kLeastSweep = 8;
/// Assumed cycles to fill and drain each pipelined loop.
constexpr int kPipelineFill = 16;

struct Sizes {
  int filters;      ///< at once; the array makes filters * kBlock products a cycle, two to a DSP
  int tile_pixels;  ///< output pixels whose sums stay on chip
  int tile_cells;   ///< input pixels of one block that stay on chip, with padding
  int taps;         ///< of one block's weights that stay on chip
};

constexpr int lesser(int a, int b) { return a < b ? a : b; }
constexpr int greater(int a, int b) { return a > b ? a : b; }

struct Job {
  int top = 0;
  int left = 0;
  int first_block = 0;  ///< of the output

  bool exists(const Registers& r) const { return top < r[kOutputRows]; }
  int rows(const Registers& r) const { return lesser(r[kTileRows], r[kOutputRows] - top); }
  int columns(const Registers& r) const { return lesser(r[kTileColumns], r[kOutputColumns] - left); }
  int blocks(const Registers& r) const { return lesser(r[kGroupBlocks], r[kOutputBlocks] - first_block); }

  /// The input cells under the tile, padding included.
  int cell_top(const Registers& r) const { return top * r[kStrideY] - r[kPadTop]; }
  int cell_left(const Registers& r) const { return left * r[kStrideX] - r[kPadLeft]; }
  int cell_rows(const Registers& r) const { return (rows(r) - 1) * r[kStrideY] + r[kKernelRows]; }
  int cell_columns(const Registers& r) const { return (columns(r) - 1) * r[kStrideX] + r[kKernelColumns]; }

  Job next(const Registers& r) const {
    if (first_block + r[kGroupBlocks] < r[kOutputBlocks]) return {top, left, first_block + r[kGroupBlocks]};
    if (left + r[kTileColumns] < r[kOutputColumns]) return {top, left + r[kTileColumns], 0};
    return {top + r[kTileRows], 0, 0};
  }
};

/// With at most four channels, a word holds two adjacent pixels, and one tap covers two kernel columns.
inline int tap_columns(const Registers& r) { return (r[kKernelColumns] + r[kPairColumns]) >> r[kPairColumns]; }
inline int tap_count(const Registers& r) { return r[kKernelRows] * tap_columns(r); }

/// The rightmost kernel column that a row's first tap covers.
inline int first_tap_column(const Registers& r) { return (r[kKernelColumns] - 1) & r[kPairColumns]; }

}  // namespace pl
}  // namespace goldvec
