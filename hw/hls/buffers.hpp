// What passes between the stages. Ports use ap_uint; the inside uses native integers, which synthesise as well and
// simulate many times faster.
#pragma once

#include <hls_streamofblocks.h>

#include "accelerator.hpp"
#include "config.hpp"

// goldvec's host stand-ins define these, to run the stages side by side and count their cycles. With the vendor's
// headers, the DATAFLOW region is only declarations and calls.
#ifndef GOLDVEC_STAGE
#define GOLDVEC_DATAFLOW
#define GOLDVEC_DEPTH(stream, depth)
#define GOLDVEC_STAGE(function, ...) function(__VA_ARGS__)
#define GOLDVEC_JOIN
#define GOLDVEC_SPEND(cycles)
#endif
/// Opens each iteration of a pipelined loop.
#define GOLDVEC_ITERATION(index, interval) GOLDVEC_SPEND((interval) + ((index) == 0 ? kPipelineFill : 0))

namespace goldvec {
namespace pl {

/// Each filter's weights for one block and one tap.
struct Tap {
  uint64_t of[kFilters];
};

/// Each filter's sum for one pixel. Unsigned, since lanes without a filter may wrap.
struct Sums {
  uint32_t of[kFilters];
};

/// Each is double-buffered: a stream of blocks holds two.
using CellBuffer = uint64_t[kTileCells];
using WeightBuffer = Tap[kTaps];
using SumBuffer = Sums[kTilePixels];

inline int8_t byte_of(uint64_t word, int lane) { return static_cast<int8_t>(word >> (8 * lane)); }

inline uint64_t at_lane(int byte, int lane) { return static_cast<uint64_t>(byte & 0xFF) << (8 * lane); }

}  // namespace pl
}  // namespace goldvec
