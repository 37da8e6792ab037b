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

BlockRuns::BlockRuns(const Layer& layer, int input_channels, int filters_per_group, int channels_per_block) {
  const int filters = layer.shape.channels;
  for (int first = 0; first < filters; first += filters_per_group) {
    const int end_channel =
        first_channel(layer, std::min(first + filters_per_group, filters) - 1) + layer.weights.group_channels();
    first_blocks_.push_back(first_channel(layer, first) / channels_per_block);
    blocks_ = std::max(blocks_, ceil_div(end_channel, channels_per_block) - first_blocks_.back());
  }
  // A shorter run is widened backwards where it would leave the tensor.
  for (int& first : first_blocks_) first = std::min(first, ceil_div(input_channels, channels_per_block) - blocks_);
}

void require_single_rounding(const OutputStage& stage) {
  constexpr std::string_view kWay = "; quantize with --arithmetic scaled to keep the weights and round once";
  if (stage.product != Product::exact)
    throw Unsupported(fmt::format("it rounds its product as {} does{}", name_of(stage.product), kWay));
  if (stage.bias_wraps) throw Unsupported(fmt::format("its bias can overflow 32 bits{}", kWay));
  if (!stage.bias_fraction.empty()) throw Unsupported(fmt::format("its bias is not a whole number of steps{}", kWay));
}

std::vector<int8_t> centred_bytes(const Weights& weights, int filter) {
  std::vector<int8_t> bytes(weights.filter(filter).begin(), weights.filter(filter).end());
  const ByteType type = weights.type(filter);
  for (size_t i = 0; type != ByteType{} && i < bytes.size(); ++i) {
    if (!std::in_range<int8_t>(type.centred(bytes[i])))
      throw Unsupported("its weights need 9 bits once their zero point is taken off");
    bytes[i] = static_cast<int8_t>(type.centred(bytes[i]));
  }
  return bytes;
}

int32_t first_sum(const Layer& layer, int filter, int zero_point) {
  const auto [positive, negative] = weight_sums(layer.weights, filter);
  return static_cast<int32_t>(zero_point * (negative - positive));
}

}  // namespace goldvec::compiler
