#pragma once

#include "goldvec/sim/graph/model.hpp"

namespace goldvec::pl {

/// A run of 64-bit words in a DDR buffer: one DMA descriptor.
struct Segment {
  uint32_t first;
  uint32_t count;
};

struct RegisterWrite {
  uint32_t offset;
  uint32_t value;
};

/// One start of the accelerator: write these registers, arm the three DMA chains, start, and wait.
struct Pass {
  std::vector<RegisterWrite> writes;  ///< only those that changed since the last pass
  std::vector<Segment> pixels;        ///< from the input buffer
  std::vector<Segment> parameters;    ///< from Schedule::parameters
  std::vector<Segment> results;       ///< to the output buffer
};

struct Schedule {
  std::vector<uint64_t> parameters;
  std::vector<Pass> passes;
};

/// For a convolution or a max pool; throws compiler::Unsupported for what the accelerator cannot do exactly.
Schedule compile(const Model& model, const Layer& layer);

/// A tensor as it lies in DDR: [block][row][column][8 channels], padded to whole groups of filters.
std::vector<uint64_t> to_blocks(const Tensor& tensor);
void from_blocks(std::span<const uint64_t> words, Tensor& tensor);

}  // namespace goldvec::pl
