#pragma once

#include "goldvec/hw/hls/geometry.hpp"
#include "goldvec/hw/hls/output_stage.hpp"
#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/graph/model.hpp"

namespace goldvec::pl {

/// A run of 64-bit words in DDR: one DMA descriptor.
struct Segment {
  uint32_t first;
  uint32_t count;
};

/// What one descriptor's 26-bit length holds.
inline constexpr uint32_t kLongestSegment = ((1 << 26) - 1) / 8;

/// A tensor in DDR: the first word of each block of channels. Blocks need not be adjacent, so a route moves nothing.
using Blocks = std::vector<uint32_t>;

/// One start of the accelerator: its registers, and a chain of segments for each stream.
struct Pass {
  Registers registers{};
  std::vector<Segment> pixels{}, parameters{}, results{};
};

/// The fields that the output stage and the input's type set. Throws compiler::Unsupported for too wide a slope.
Registers stage_registers(const StandardStage& stage, const NumberFormat& input);
FilterConstants filter_constants(const Layer& layer, const StandardStage& stage, const NumberFormat& input, int filter);

/// A convolution or max pool as the accelerator takes it, not yet placed in memory.
class PackedLayer {
 public:
  /// Appends the layer's constants and weights to `parameters`, which lie at the start of DDR. With `even_tiles`, a
  /// 2x2 pool can be fused. Throws compiler::Unsupported for what the accelerator cannot do exactly.
  PackedLayer(const Model& model, const Layer& layer, bool even_tiles, std::vector<uint64_t>& parameters);

  Pass pass(const Blocks& input, const Blocks& output, bool fuse_pool) const;

 private:
  void choose_tiles(const Layer& layer, int unit);
  void pack_convolution(const Layer& layer, const StandardStage& stage, const NumberFormat& input,
                        std::vector<uint64_t>& words);
  void pack_pool(const NumberFormat& type, std::vector<uint64_t>& words);

  Shape input_;
  Registers registers_{};
  Segment table_{};
  /// For each group of filters: its constants and weights, and the input blocks that it reads.
  std::vector<Segment> group_parameters_;
  std::vector<std::vector<int>> group_blocks_;
};

/// Between a tensor and its place in `memory`. Spare lanes of the last block are left alone.
void write_blocks(const Tensor& tensor, const Blocks& place, std::span<uint64_t> memory);
Tensor read_blocks(Shape shape, Storage storage, const Blocks& place, std::span<const uint64_t> memory);

}  // namespace goldvec::pl
