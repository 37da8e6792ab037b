// The accelerator's sizes, chosen at compile time. The schedule compiler asks the built accelerator for them.
#pragma once

#include "geometry.hpp"

#ifndef GOLDVEC_SIZES
#define GOLDVEC_SIZES 48, 1024, 4096, 16
#endif

namespace goldvec {
namespace pl {

constexpr Sizes kSizes{GOLDVEC_SIZES};
constexpr int kFilters = kSizes.filters;
constexpr int kTilePixels = kSizes.tile_pixels;
constexpr int kTileCells = kSizes.tile_cells;
constexpr int kTaps = kSizes.taps;

/// The loader runs at most four groups ahead of the store.
constexpr int kConstantDepth = 4 * kConstantWords * kFilters + kTableWords;

static_assert(kFilters >= kBlock && kFilters % kBlock == 0 && kFilters <= 255 * kBlock,
              "a group of filters is 1 to 255 whole blocks");
static_assert(kTilePixels >= 4 && kTilePixels <= kTileCells && kTileCells <= 0xFFFF,
              "a tile holds a 2x2 pool, and its sides fit 16 bits");
static_assert(kTaps >= 1 && kTaps <= 16, "both halves of the weight buffer fit 32-deep LUT RAM");

}  // namespace pl
}  // namespace goldvec
