#include "goldvec/hw/compiler/aie/plan.hpp"

#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::aie_ml {
namespace {

using compiler::BlockRuns;
using compiler::Unsupported;

constexpr int kTapBytes = kBlock * kFilters;

Settings<kStageSettings> stage_settings(const OutputStage& stage) {
  using enum aie::rounding_mode;
  constexpr std::array kRoundingModes{floor,        ceil,          symmetric_floor, symmetric_ceil, positive_inf,
                                      negative_inf, symmetric_inf, symmetric_zero,  conv_even,      conv_odd};
  const auto saturation = stage.overflow == Overflow::wrap ? aie::saturation_mode::none
                          : stage.overflow == Overflow::symmetric && stage.type.is_signed
                              ? aie::saturation_mode::symmetric
                              : aie::saturation_mode::saturate;
  Settings<kStageSettings> settings;
  settings.values[kShift] = *std::max_element(stage.shift.begin(), stage.shift.end());
  settings.values[kNegativeShift] = stage.negative_shift;
  settings.values[kLateActivation] = stage.activation_place == Place::after ? 1 : 0;
  settings.values[kZeroPoint] = stage.type.zero_point;
  settings.values[kRoundingMode] = static_cast<int32>(kRoundingModes.at(static_cast<size_t>(stage.rounding)));
  settings.values[kSaturationMode] = static_cast<int32>(saturation);
  settings.values[kUseTable] = stage.table.empty() ? 0 : 1;
  if (settings.values[kShift] + stage.negative_shift > 59) throw Unsupported("it shifts by more than 59 bits");
  return settings;
}

void require_byte_weights(const Weights& weights) {
  for (int filter = 0; filter < std::ssize(weights.zero_points); ++filter) {
    const ByteType type = weights.type(filter);
    const auto fits = [&](int8_t byte) { return std::in_range<int8_t>(type.centred(byte)); };
    const std::span<const int8_t> bytes = weights.filter(filter);
    if (type != ByteType{} && !std::all_of(bytes.begin(), bytes.end(), fits))
      throw Unsupported("its weights need 9 bits once their zero point is taken off");
  }
}

/// Writes one filter's weights for one tap and block, `step` bytes apart, over memory that is already zero.
void copy_block(const Layer& layer, int filter, int ky, int kx, int block, int8_t* out, size_t step) {
  if (filter >= layer.shape.channels) return;
  const Weights& weights = layer.weights;
  const ByteType type = weights.type(filter);
  const int8_t* tap = &weights.values(filter, ky, kx, 0);
  const int first = block * kBlock - compiler::first_channel(layer, filter);
  const int end = std::min(kBlock, weights.group_channels() - first);
  for (int i = std::max(0, -first); i < end; ++i) out[i * step] = static_cast<int8_t>(type.centred(tap[first + i]));
}

Memory<int32> pack_constants(const Layer& layer, ByteType input, int group, int common_shift) {
  const OutputStage& stage = layer.stage;
  Memory<int32> constants(kConstantWords);
  for (int i = 0; i < std::min(kFilters, layer.shape.channels - group * kFilters); ++i) {
    const int c = group * kFilters + i;
    // All lanes share one shift, so a channel with a shorter one gets a larger multiplier.
    const auto rescaled = [&](int64_t multiplier) {
      const int extra = common_shift - stage.shift[c];
      if (multiplier > (int64_t{INT32_MAX} >> extra))
        throw Unsupported("its channels' shifts are too far apart for one shift and 32-bit multipliers");
      return static_cast<int32>(multiplier << extra);
    };
    const int32 early_bias = stage.bias_place == Place::before ? stage.bias[c] : 0;
    const std::array<int32, kStageVectors> values{
        compiler::first_sum(layer, c, input.zero_point) + early_bias, rescaled(stage.multiplier[c]),
        stage.activation_place == Place::before ? rescaled(stage.negative_multiplier[c]) : stage.negative_multiplier[c],
        stage.bias[c] - early_bias};
    for (int which = 0; which < kStageVectors; ++which) {
      for (int lane = i % kBlock; lane < kStageLanes; lane += kBlock)
        constants[(i / kBlock * kStageVectors + which) * kStageLanes + lane] = values[which];
    }
  }
  std::copy(stage.table.begin(), stage.table.end(), reinterpret_cast<int8*>(&constants[kTableOffset]));
  return constants;
}

std::vector<Slice> slice_weights(const Layer& layer, const BlockRuns& weights, int group, int block_bytes) {
  const Window& window = layer.window;
  const int most_rows = std::min(window.y.size, kBankBytes / (kTapBytes * window.x.size));
  if (most_rows == 0) throw Unsupported("one row of its kernel is larger than a memory bank");
  const int most_blocks = kBankBytes / std::max(block_bytes, kTapBytes * window.x.size * most_rows);
  std::vector<Slice> slices;
  for (int block = 0; block < weights.blocks(); block += most_blocks) {
    for (int row = 0; row < window.y.size; row += most_rows) {
      Slice& slice = slices.emplace_back(Slice{weights.first_block(group) + block,
                                               std::min(most_blocks, weights.blocks() - block),
                                               row,
                                               std::min(most_rows, window.y.size - row),
                                               {}});
      const Shape taps{slice.kernel_rows, window.x.size, slice.blocks};
      slice.weights.resize(taps.size() * kTapBytes);
      for_each_position(taps, [&](Position at) {
        int8* tap = &slice.weights[taps.index(at) * kTapBytes];
        for (ptrdiff_t i = 0; i < kFilters; ++i) {
          copy_block(layer, group * kFilters + static_cast<int>(i), row + at.y, at.x, slice.first_block + at.channel,
                     tap + i / kBlock * kBlock * kBlock + i % kBlock, kBlock);
        }
      });
    }
  }
  return slices;
}

/// Calls copy(row, column, cell) for each cell that a tile's windows cover and that lies inside the input.
template <class Copy>
void for_each_cell(const Layer& layer, const Tensor& input, compiler::Tile tile, Copy copy) {
  const Window& window = layer.window;
  for_each_position({window.y.extent(tile.rows), window.x.extent(tile.columns), 1}, [&](Position at) {
    const int y = window.y.start(tile.top) + at.y;
    const int x = window.x.start(tile.left) + at.x;
    if (shape_of(input).contains(y, x)) copy(at.y, at.x, &input(y, x, 0));
  });
}

}  // namespace

Settings<kWindowSettings> window_settings(const Layer& layer, int rows, int columns) {
  const Window& window = layer.window;
  const bool conv = layer.is(ops::conv);
  Settings<kWindowSettings> settings;
  auto& values = settings.values;
  values[kRows] = rows;
  values[kColumns] = conv ? round_up(columns, kPixelStep) : columns;
  values[kKernelRows] = window.y.size;
  values[kKernelColumns] = window.x.size;
  values[kStrideY] = window.y.stride;
  values[kStrideX] = window.x.stride;
  const int cells = window.x.extent(values[kColumns]);
  values[kLineBytes] = conv ? round_up(cells, window.x.stride) * kBlock : cells * kPoolChannels;
  const int64_t bytes = round_up<int64_t>(int64_t{values[kLineBytes]} * window.y.extent(rows), aie::vector_decl_align);
  values[kBlockBytes] = static_cast<int32>(std::min<int64_t>(bytes, INT32_MAX));
  return settings;
}

Plan compile(const Model& model, const Layer& layer) {
  const int bytes_per_pixel = layer.is(ops::conv) ? kFilters * int{sizeof(int32)} : kPoolChannels;
  Plan plan;
  plan.tiles = compiler::cover_with_tiles(layer.shape, [&](int rows, int columns) {
    const auto settings = window_settings(layer, rows, columns);
    return settings.values[kBlockBytes] <= kBankBytes &&
           rows * settings.values[kColumns] * bytes_per_pixel <= kBankBytes;
  });
  if (!layer.is(ops::conv)) return plan;
  require_byte_weights(layer.weights);
  const BlockRuns weights(layer, model.input_shapes(layer)[0].channels, kFilters, kBlock);
  plan.stage = stage_settings(layer.stage);
  const int block_bytes = window_settings(layer, plan.tiles[0].rows, plan.tiles[0].columns).values[kBlockBytes];
  for (int group = 0; group < weights.groups(); ++group) {
    plan.groups.push_back({slice_weights(layer, weights, group, block_bytes),
                           pack_constants(layer, model.input_types(layer)[0], group, plan.stage.values[kShift])});
  }
  return plan;
}

Memory<int8> gather_blocks(const Layer& layer, const Tensor& input, ByteType type, compiler::Tile tile) {
  const auto settings = window_settings(layer, tile.rows, tile.columns);
  const size_t line = settings.values[kLineBytes];
  const size_t block_bytes = settings.values[kBlockBytes];
  const size_t stride = layer.window.x.stride;
  const int channels = shape_of(input).channels;
  Memory<int8> blocks(block_bytes * ceil_div(channels, kBlock), static_cast<int8>(type.zero_point));
  for_each_cell(layer, input, tile, [&](size_t row, size_t column, const int8* cell) {
    const size_t at = row * line + column % stride * (line / stride) + column / stride * kBlock;
    for (int c = 0; c < channels; c += kBlock)
      std::copy_n(cell + c, std::min(kBlock, channels - c), &blocks[c / kBlock * block_bytes + at]);
  });
  return blocks;
}

Memory<int8> gather_pool(const Layer& layer, const Tensor& input, ByteType type, compiler::Tile tile,
                         int first_channel) {
  const auto settings = window_settings(layer, tile.rows, tile.columns);
  const int count = std::min(kPoolChannels, layer.shape.channels - first_channel);
  Memory<int8> cells(settings.values[kBlockBytes], static_cast<int8>(type.lowest()));
  for_each_cell(layer, input, tile, [&](size_t row, size_t column, const int8* cell) {
    std::copy_n(cell + first_channel, count, &cells[row * settings.values[kLineBytes] + column * kPoolChannels]);
  });
  return cells;
}

}  // namespace goldvec::aie_ml
