// The accelerator's sizes. The compiler reads them from here, so a change needs no other edit.
#pragma once

namespace goldvec {
namespace pl {

/// A 64-bit stream word holds this many channels of one pixel: a block. Tensors lie in DDR as [block][row][column].
constexpr int kBlock = 8;
/// Filters computed at once. The array makes kFilters * kBlock products a cycle.
constexpr int kFilters = 32;
constexpr int kBlocksPerGroup = kFilters / kBlock;
/// Output pixels whose sums stay on chip.
constexpr int kTilePixels = 1024;
/// Input pixels of one block that stay on chip, without padding.
constexpr int kTileCells = 4096;

static_assert(kFilters % kBlock == 0, "a group of filters must fill whole blocks");
static_assert(kTilePixels <= kTileCells && kTileCells <= 0xFFFF, "tile sizes must fit their 16-bit register fields");

}  // namespace pl
}  // namespace goldvec
