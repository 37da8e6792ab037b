#pragma once

#include <functional>

#include "goldvec/sim/graph/model.hpp"

/// What the compilers of both devices share.
namespace goldvec::compiler {

/// The device cannot run a layer exactly. The message says why.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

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
class BlockedWeights {
 public:
  /// Throws Unsupported unless every weight, less its zero point, is a signed byte.
  BlockedWeights(const Layer& layer, int input_channels, int filters_per_group, int channels_per_block);

  int groups() const { return static_cast<int>(first_blocks_.size()); }
  /// The same for every group.
  int blocks() const { return blocks_; }
  int first_block(int group) const { return first_blocks_[group]; }

  /// Writes one filter's weights for one tap and block, `step` bytes apart, over memory that is already zero.
  void copy_block(int filter, int ky, int kx, int block, int8_t* out, size_t step) const;

  /// What a sum of products with cells must start from, if `zero_point` was not taken off them.
  int32_t first_sum(int filter, int zero_point) const;

 private:
  int first_channel(int filter) const;

  const Layer& layer_;
  int channels_per_block_;
  int blocks_ = 0;
  std::vector<int> first_blocks_;
};

}  // namespace goldvec::compiler
