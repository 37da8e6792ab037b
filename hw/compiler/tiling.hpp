#pragma once

#include <functional>

#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/ops/parameters.hpp"

/// What the compilers of both devices share.
namespace goldvec::compiler {

/// The device cannot run a layer exactly. The message says why.
class Unsupported : public InputError {
 public:
  using InputError::InputError;
};

/// Throws Unsupported for a layer with an input, an output or weights of more than 8 bits.
void require_bytes(const Model& model, const Layer& layer);

/// The output stage of a layer that sums, as the kernels have it: a 32-bit sum, one product and one rounding, and a
/// whole byte. Throws Unsupported for any other.
StandardStage kernel_stage(const Layer& layer);

/// A rectangle of a layer's output.
struct Tile {
  int top;
  int left;
  int rows;
  int columns;
};

/// Covers `output` with tiles that `fits(rows, columns)` accepts, as wide as possible so that transfers are long.
std::vector<Tile> cover_with_tiles(Shape output, const std::function<bool(int, int)>& fits);

/// A convolution cut into groups of filters, each reading one run of blocks of input channels. Where a filter has no
/// weight for a channel (another group's, or padding), it gets 0; so grouped and depthwise layers need no hardware.
class BlockRuns {
 public:
  BlockRuns(const Layer& layer, int input_channels, int filters_per_group, int channels_per_block);

  int groups() const { return static_cast<int>(first_blocks_.size()); }
  /// The same for every group.
  int blocks() const { return blocks_; }
  int first_block(int group) const { return first_blocks_[group]; }

 private:
  int blocks_ = 0;
  std::vector<int> first_blocks_;
};

/// The first input channel that a filter reads.
inline int first_channel(const Layer& layer, const Weights& weights, int filter) {
  return filter / (layer.shape.channels / layer.groups) * weights.group_channels();
}

/// A filter's weights less their zero point. Throws Unsupported unless each is a signed byte.
std::vector<int8_t> centred_bytes(const Weights& weights, int filter);

/// What must be added to a sum of products with cells, if `zero_point` was not taken off them.
int32_t first_sum(const Layer& layer, int filter, int64_t zero_point);

}  // namespace goldvec::compiler
