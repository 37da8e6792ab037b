#pragma once

#include "goldvec/sim/engine/prepared_layer.hpp"

namespace goldvec::engine {

/// A block of sums, [row][channel], and where in the output its first element belongs.
struct WideBlock {
  int64_t* sums;
  ptrdiff_t pitch;  ///< a whole number of vectors
  int rows;
  int first_channel;
  int channels;
  size_t first_output;  ///< each further row belongs to the next pixel
};

/// Runs any list of steps over the block, one step at a time, and stores the results. The block is overwritten.
void finish_block(const LayerSource& source, const WideBlock& block, const Destination& to);

}  // namespace goldvec::engine
