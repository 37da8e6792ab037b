#include "goldvec/hw/compiler/tiling.hpp"

#include "goldvec/sim/support/integers.hpp"

namespace goldvec::compiler {

std::vector<Tile> cover_with_tiles(Shape output, const std::function<bool(int, int)>& fits) {
  if (!fits(1, 1)) throw Unsupported("its window is larger than the on-chip buffer");
  int columns = 1;
  while (columns < output.width && fits(1, columns + 1)) ++columns;
  int rows = 1;
  while (rows < output.height && fits(rows + 1, columns)) ++rows;
  std::vector<Tile> tiles;
  for (int top = 0; top < output.height; top += rows) {
    for (int left = 0; left < output.width; left += columns)
      tiles.push_back({top, left, std::min(rows, output.height - top), std::min(columns, output.width - left)});
  }
  return tiles;
}

BlockedWeights::BlockedWeights(const Layer& layer, int input_channels, int filters_per_group, int channels_per_block)
    : layer_(layer), channels_per_block_(channels_per_block) {
  const int filters = layer.shape.channels;
  for (int filter = 0; filter < filters; ++filter) {
    const ByteType type = layer.weights.type(filter);
    const auto fits = [&](int8_t byte) { return std::in_range<int8_t>(type.centred(byte)); };
    const std::span<const int8_t> bytes = layer.weights.filter(filter);
    if (type != ByteType{} && !std::all_of(bytes.begin(), bytes.end(), fits))
      throw Unsupported("its weights need 9 bits once their zero point is taken off");
  }
  for (int first = 0; first < filters; first += filters_per_group) {
    const int end_channel =
        first_channel(std::min(first + filters_per_group, filters) - 1) + layer.weights.group_channels();
    first_blocks_.push_back(first_channel(first) / channels_per_block);
    blocks_ = std::max(blocks_, ceil_div(end_channel, channels_per_block) - first_blocks_.back());
  }
  // A shorter run is widened backwards where it would leave the tensor.
  for (int& first : first_blocks_) first = std::min(first, ceil_div(input_channels, channels_per_block) - blocks_);
}

int BlockedWeights::first_channel(int filter) const {
  return filter / (layer_.shape.channels / layer_.groups) * layer_.weights.group_channels();
}

void BlockedWeights::copy_block(int filter, int ky, int kx, int block, int8_t* out, size_t step) const {
  if (filter >= layer_.shape.channels) return;
  const Weights& weights = layer_.weights;
  const ByteType type = weights.type(filter);
  const int8_t* tap = &weights.values(filter, ky, kx, 0);
  const int first = block * channels_per_block_ - first_channel(filter);
  const int end = std::min(channels_per_block_, weights.group_channels() - first);
  for (int i = std::max(0, -first); i < end; ++i) out[i * step] = static_cast<int8_t>(type.centred(tap[first + i]));
}

int32_t BlockedWeights::first_sum(int filter, int zero_point) const {
  const auto [positive, negative] = weight_sums(layer_.weights, filter);
  return static_cast<int32_t>(zero_point * (negative - positive));
}

}  // namespace goldvec::compiler
