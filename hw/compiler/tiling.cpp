#include "goldvec/hw/compiler/tiling.hpp"

#include "goldvec/sim/ops/operators.hpp"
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
    const int end_channel = first_channel(layer, weights_of(layer), std::min(first + filters_per_group, filters) - 1) +
                            weights_of(layer).group_channels();
    first_blocks_.push_back(first_channel(layer, weights_of(layer), first) / channels_per_block);
    blocks_ = std::max(blocks_, ceil_div(end_channel, channels_per_block) - first_blocks_.back());
  }
  // A shorter run is widened backwards where it would leave the tensor.
  for (int& first : first_blocks_) first = std::min(first, ceil_div(input_channels, channels_per_block) - blocks_);
}

void require_bytes(const Model& model, const Layer& layer) {
  const auto require_width = [](std::string_view subject, int bits) {
    if (bits > 8) throw Unsupported(fmt::format("{} {} bits, and this target has 8", subject, bits));
  };
  for (const NumberFormat& input : model.input_formats(layer)) require_width("its input has", input.bits);
  if (layer.is(ops::conv)) require_width("its weights have", weights_of(layer).bits);
  require_width("its output has", layer.quantization.bits);
}

StandardStage kernel_stage(const Layer& layer) {
  const Accumulator& accumulator = layer.accumulator;
  if (accumulator.product_shift != 0) throw Unsupported("it shifts each product, and this target adds them whole");
  if (accumulator.bits != 0)
    throw Unsupported(
        fmt::format("it has an accumulator of {} bits, and this target's sums are exact", accumulator.bits));
  const int needed_bits = std::max(layer.proven.sum_bits, layer.proven.stage_bits);
  if (needed_bits > 32) throw Unsupported(fmt::format("its sums need {} bits, and this target has 32", needed_bits));
  const std::optional<StandardStage> stage = StandardStage::match(layer.stage);
  if (!stage) throw Unsupported(fmt::format("this target does not have its output stage: {}", describe(layer.stage)));
  if (!stage->format.fits_a_byte())
    throw Unsupported(fmt::format("its table takes {} bits, and this target has 8", stage->format.bits));

  constexpr std::string_view kWay = "; quantize with --arithmetic scaled to keep the weights and round once";
  if (stage->product != Product::exact)
    throw Unsupported(fmt::format("it rounds its product as {} does{}", name_of(stage->product), kWay));
  if (stage->bias_wraps) throw Unsupported(fmt::format("its bias can overflow 32 bits{}", kWay));
  if (!stage->bias_fraction.empty()) throw Unsupported(fmt::format("its bias is not a whole number of steps{}", kWay));
  return stage->for_bytes();
}

std::vector<int8_t> centred_bytes(const Weights& weights, int filter) {
  std::vector<int8_t> bytes;
  for (const int64_t weight : weights.centred(filter)) {
    if (!std::in_range<int8_t>(weight)) throw Unsupported("its weights need 9 bits once their zero point is taken off");
    bytes.push_back(static_cast<int8_t>(weight));
  }
  return bytes;
}

int32_t first_sum(const Layer& layer, int filter, int64_t zero_point) {
  const auto [positive, negative] = weight_sums(weights_of(layer), filter);
  return static_cast<int32_t>(zero_point * (negative - positive));
}

}  // namespace goldvec::compiler
