#include "goldvec/hw/compiler/pl/schedule.hpp"

#include <cstring>
#include <optional>

#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/hw/hls/config.hpp"
#include "goldvec/hw/hls/registers.hpp"
#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::pl {
namespace {

using compiler::BlockedWeights;
using compiler::Tile;

void set_fields(Registers& registers, std::initializer_list<std::pair<Field, int>> fields) {
  for (const auto& [field, value] : fields) {
    if (value >> field.bits != 0)
      throw compiler::Unsupported(fmt::format("{} does not fit a {}-bit register field", value, field.bits));
    registers.words[field.in] |= static_cast<uint32_t>(value) << field.first_bit;
  }
}

Registers stage_registers(const OutputStage& stage) {
  static_assert(static_cast<int>(Rounding::half_odd) == kHalfOdd && static_cast<int>(Overflow::wrap) == kWrap,
                "the codes follow the enumerations");
  Registers registers{};
  set_fields(registers, {{kOutputUnsigned, !stage.type.is_signed},
                         {kLateBias, stage.bias_place == Place::after},
                         {kLateActivation, stage.activation_place == Place::after},
                         {kUseTable, !stage.table.empty()},
                         {kOverflow, static_cast<int>(stage.overflow)},
                         {kRounding, static_cast<int>(stage.rounding)},
                         {kNegativeShift, stage.negative_shift},
                         {kOutputZeroByte, stage.type.zero_point & 0xFF}});
  return registers;
}

std::vector<uint64_t> pack_parameters(const Layer& layer, const BlockedWeights& weights, ByteType input) {
  const OutputStage& stage = layer.stage;
  const auto pair = [](uint32_t low, uint32_t high) { return low | uint64_t{high} << 32; };
  std::vector<uint64_t> words(stage.table.size() / kBlock);
  std::copy(stage.table.begin(), stage.table.end(), reinterpret_cast<int8_t*>(words.data()));
  for (int group = 0; group < weights.groups(); ++group) {
    for (int filter = group * kFilters; filter < (group + 1) * kFilters; ++filter) {
      // Lanes past the last filter repeat it, and land in the tensor's padding.
      const int c = std::min(filter, layer.shape.channels - 1);
      words.push_back(pair(weights.first_sum(c, input.zero_point - (input.is_signed ? 0 : 128)), stage.bias[c]));
      words.push_back(pair(stage.multiplier[c], stage.negative_multiplier[c]));
      words.push_back(stage.shift[c]);
    }
    for (int block = 0; block < weights.blocks(); ++block) {
      for_each_position({layer.window.y.size, layer.window.x.size, kFilters}, [&](Position at) {
        weights.copy_block(group * kFilters + at.channel, at.y, at.x, weights.first_block(group) + block,
                           reinterpret_cast<int8_t*>(&words.emplace_back()), 1);
      });
    }
  }
  return words;
}

/// The cells along one axis that a run of windows reads, and the padding before them.
struct Reach {
  int first;
  int count;
  int padding;
};

Reach reach(const WindowAxis& axis, int first_output, int outputs, int cells) {
  const int start = axis.start(first_output);
  const int first = std::clamp(start, 0, cells);
  return {first, std::clamp(start + axis.extent(outputs), 0, cells) - first, std::max(0, -start)};
}

void append_rectangle(Shape shape, int block, Tile area, std::vector<Segment>& chain) {
  for (int y = area.top; y < area.top + area.rows && area.columns > 0; ++y) {
    const auto first = static_cast<uint32_t>((block * shape.height + y) * shape.width + area.left);
    if (chain.empty() || chain.back().first + chain.back().count != first) chain.push_back({first, 0});
    chain.back().count += area.columns;
  }
}

/// Calls copy(word in DDR, byte in the tensor, count) for each block of each pixel.
template <class Copy>
void for_each_block(Shape shape, Copy copy) {
  for (int c = 0; c < shape.channels; c += kBlock) {
    for (size_t pixel = 0; pixel < shape.pixels(); ++pixel)
      copy(c / kBlock * shape.pixels() + pixel, pixel * shape.channels + c, std::min(kBlock, shape.channels - c));
  }
}

}  // namespace

Schedule compile(const Model& model, const Layer& layer) {
  const Shape in = model.input_shapes(layer)[0];
  const ByteType input = model.input_types(layer)[0];
  const Window& window = layer.window;
  Schedule schedule;
  Registers common{};
  std::vector<int> input_blocks;
  int output_blocks = ceil_div(in.channels, kBlock);
  if (layer.is(ops::conv)) {
    const BlockedWeights weights(layer, in.channels, kFilters, kBlock);
    schedule.parameters = pack_parameters(layer, weights, input);
    common = stage_registers(layer.stage);
    set_fields(common, {{kGroups, weights.groups()}, {kBlocks, weights.blocks()}, {kPadByte, input.zero_point & 0xFF}});
    for (int i = 0; i < weights.groups() * weights.blocks(); ++i)
      input_blocks.push_back(weights.first_block(i / weights.blocks()) + i % weights.blocks());
    output_blocks = weights.groups() * kBlocksPerGroup;
  } else {
    set_fields(common, {{kPool, 1}, {kBlocks, output_blocks}, {kPadByte, input.lowest() & 0xFF}});
    for (int block = 0; block < output_blocks; ++block) input_blocks.push_back(block);
  }
  set_fields(common, {{kInputUnsigned, !input.is_signed},
                      {kKernelRows, window.y.size},
                      {kKernelColumns, window.x.size},
                      {kStrideY, window.y.stride},
                      {kStrideX, window.x.stride}});

  const auto fits = [&](int rows, int columns) {
    return rows * columns <= kTilePixels &&
           int64_t{std::min(window.y.extent(rows), in.height)} * std::min(window.x.extent(columns), in.width) <=
               kTileCells;
  };
  std::optional<Registers> previous;
  for (const Tile& tile : compiler::cover_with_tiles(layer.shape, fits)) {
    const Reach y = reach(window.y, tile.top, tile.rows, in.height);
    const Reach x = reach(window.x, tile.left, tile.columns, in.width);
    Registers registers = common;
    set_fields(registers, {{kInputRows, y.count},
                           {kInputColumns, x.count},
                           {kPadTop, y.padding},
                           {kPadLeft, x.padding},
                           {kOutputRows, tile.rows},
                           {kOutputColumns, tile.columns}});
    Pass& pass = schedule.passes.emplace_back();
    for (int i = 0; i < kRegisterCount; ++i) {
      if (!previous || previous->words[i] != registers.words[i])
        pass.writes.push_back({offset_of(i), registers.words[i]});
    }
    previous = registers;
    for (const int block : input_blocks) append_rectangle(in, block, {y.first, x.first, y.count, x.count}, pass.pixels);
    if (!schedule.parameters.empty()) pass.parameters = {{0, static_cast<uint32_t>(schedule.parameters.size())}};
    for (int block = 0; block < output_blocks; ++block) append_rectangle(layer.shape, block, tile, pass.results);
  }
  return schedule;
}

std::vector<uint64_t> to_blocks(const Tensor& tensor) {
  const Shape shape = shape_of(tensor);
  std::vector<uint64_t> words(shape.pixels() * round_up(shape.channels, kFilters) / kBlock);
  for_each_block(shape,
                 [&](size_t word, size_t byte, int count) { std::memcpy(&words[word], tensor.data() + byte, count); });
  return words;
}

void from_blocks(std::span<const uint64_t> words, Tensor& tensor) {
  for_each_block(shape_of(tensor),
                 [&](size_t word, size_t byte, int count) { std::memcpy(tensor.data() + byte, &words[word], count); });
}

}  // namespace goldvec::pl
