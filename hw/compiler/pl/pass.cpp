#include "goldvec/hw/compiler/pl/pass.hpp"

#include <cstring>

#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/hw/hls/accelerator.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::pl {
namespace {

using compiler::Tile;

/// The packed DSPs take no -128.
constexpr int kLargestWeight = 127;

void set_fields(Registers& registers, std::initializer_list<std::pair<Field, int64_t>> fields) {
  for (const auto& [field, value] : fields) {
    if (value >> field.bits != 0)
      throw compiler::Unsupported(fmt::format("{} does not fit a {}-bit register field", value, field.bits));
    registers.words[field.in] |= static_cast<uint32_t>(value) << field.first_bit;
  }
}

void append_constants(const FilterConstants& filter, std::vector<uint64_t>& words) {
  const auto pair = [](uint32_t low, uint32_t high) { return low | uint64_t{high} << 32; };
  words.insert(words.end(), {pair(filter.first_sum, filter.bias), pair(filter.multiplier, filter.negative_multiplier),
                             filter.shift});
}

Segment since(size_t first, const std::vector<uint64_t>& words) {
  return {static_cast<uint32_t>(first), static_cast<uint32_t>(words.size() - first)};
}

void append(Segment segment, std::vector<Segment>& chain) {
  while (segment.count > 0) {
    if (chain.empty() || chain.back().first + chain.back().count != segment.first ||
        chain.back().count == kLongestSegment)
      chain.push_back({segment.first, 0});
    const uint32_t taken = std::min(segment.count, kLongestSegment - chain.back().count);
    chain.back().count += taken;
    segment = {segment.first + taken, segment.count - taken};
  }
}

/// The part of `area` that lies inside a block of `rows` x `columns` words.
void append_rectangle(uint32_t block, int rows, int columns, Tile area, std::vector<Segment>& chain) {
  const int left = std::clamp(area.left, 0, columns);
  const int right = std::clamp(area.left + area.columns, 0, columns);
  for (int y = std::max(area.top, 0); y < std::min(area.top + area.rows, rows); ++y)
    append({block + y * columns + left, static_cast<uint32_t>(right - left)}, chain);
}

/// A weight past the limit is sent as the sum of several that are not, each in a step of its own.
int parts_needed(const Weights& weights) {
  int largest = 1;
  for (int filter = 0; filter < std::ssize(weights.zero_points); ++filter) {
    const Bound range = weights.values.range(weights.index(filter), weights.filter_size());
    const int64_t zero_point = weights.zero_points[filter];
    largest = std::max(largest, static_cast<int>(Bound{range.low - zero_point, range.high - zero_point}.magnitude()));
  }
  return ceil_div(largest, kLargestWeight);
}

/// One filter's weights for `count` input channels from `first` on, a byte each. Those of other groups are 0.
uint64_t weight_word(const Layer& layer, const Weights& weights, int filter, int ky, int kx, int first, int count,
                     int part) {
  if (filter >= layer.shape.channels || kx < 0) return 0;

  const int start = first - compiler::first_channel(layer, weights, filter);
  const int8_t* tap = weights.values.data() + weights.index(filter, ky, kx);
  const int zero_point = weights.zero_points[filter];
  const auto up_to = [](int weight, int parts) {
    return std::clamp(weight, -parts * kLargestWeight, parts * kLargestWeight);
  };
  uint64_t word = 0;
  for (int lane = std::max(0, -start); lane < std::min(count, weights.group_channels() - start); ++lane) {
    const int8_t byte = tap[start + lane];
    const int weight = (weights.is_signed ? int{byte} : int{static_cast<uint8_t>(byte)}) - zero_point;
    word |= uint64_t{static_cast<uint8_t>(up_to(weight, part + 1) - up_to(weight, part))} << (8 * lane);
  }
  return word;
}

/// Calls copy(word in DDR, byte in the tensor, count) for each block of each pixel.
template <class Copy>
void for_each_block(Shape shape, const Blocks& place, Copy copy) {
  for (int c = 0; c < shape.channels; c += kBlock) {
    for (size_t pixel = 0; pixel < shape.pixels(); ++pixel)
      copy(place[c / kBlock] + pixel, pixel * shape.channels + c, std::min(kBlock, shape.channels - c));
  }
}

}  // namespace

Registers stage_registers(const StandardStage& stage, const NumberFormat& input) {
  static_assert(static_cast<int>(Rounding::half_odd) == kHalfOdd && static_cast<int>(Overflow::wrap) == kWrap,
                "the codes follow the enumerations");

  const bool late_activation = stage.activation_place == Place::after;
  if (late_activation &&
      *std::max_element(stage.negative_multiplier.begin(), stage.negative_multiplier.end()) >= 1 << 24)
    throw compiler::Unsupported("its slope after the shift has more than 24 bits");
  Registers registers{};
  set_fields(registers, {{kInputUnsigned, !input.is_signed},
                         {kOutputUnsigned, !stage.format.is_signed},
                         {kLateBias, stage.bias_place == Place::after},
                         {kLateActivation, late_activation},
                         {kUseTable, !stage.table.empty()},
                         {kOverflow, static_cast<int>(stage.overflow)},
                         {kRounding, static_cast<int>(stage.rounding)},
                         {kNegativeShift, stage.negative_shift},
                         {kOutputZeroByte, stage.format.zero_point & 0xFF}});
  return registers;
}

FilterConstants filter_constants(const Layer& layer, const StandardStage& stage, const NumberFormat& input,
                                 int filter) {
  return {compiler::first_sum(layer, filter, input.zero_point - (input.is_signed ? 0 : 128)),
          static_cast<int32_t>(stage.bias[filter]), stage.multiplier[filter], stage.negative_multiplier[filter],
          static_cast<uint8_t>(stage.shift[filter])};
}

PackedLayer::PackedLayer(const Model& model, const Layer& layer, bool even_tiles, std::vector<uint64_t>& parameters)
    : input_(model.input_shapes(layer)[0]) {
  compiler::require_bytes(model, layer);
  const NumberFormat type = model.input_formats(layer)[0];
  const auto& [y, x] = layer.window;
  const StandardStage stage = layer.is(ops::conv) ? compiler::kernel_stage(layer) : StandardStage{};
  if (layer.is(ops::conv)) registers_ = stage_registers(stage, type);
  set_fields(registers_, {{kInputUnsigned, !type.is_signed},
                          {kOutputBlocks, ceil_div(layer.shape.channels, kBlock)},
                          {kInputRows, input_.height},
                          {kInputColumns, input_.width},
                          {kPadTop, y.pad_before},
                          {kPadLeft, x.pad_before},
                          {kOutputRows, layer.shape.height},
                          {kOutputColumns, layer.shape.width},
                          {kKernelRows, y.size},
                          {kKernelColumns, x.size},
                          {kStrideY, y.stride},
                          {kStrideX, x.stride}});
  choose_tiles(layer, even_tiles ? 2 : 1);
  layer.is(ops::conv) ? pack_convolution(layer, stage, type, parameters) : pack_pool(type, parameters);
}

void PackedLayer::choose_tiles(const Layer& layer, int unit) {
  const Sizes sizes = built_sizes();
  const auto fits = [&](int rows, int columns) {
    return unit * rows * unit * columns <= sizes.tile_pixels &&
           int64_t{layer.window.y.extent(unit * rows)} * layer.window.x.extent(unit * columns) <= sizes.tile_cells;
  };
  const Tile tile = compiler::cover_with_tiles({layer.shape.height / unit, layer.shape.width / unit, 1}, fits)[0];
  // A last tile of a row or two would load all the weights for little work.
  const int rows = ceil_div(layer.shape.height / unit, ceil_div(layer.shape.height / unit, tile.rows));
  set_fields(registers_, {{kTileRows, unit * rows}, {kTileColumns, unit * tile.columns}});
}

void PackedLayer::pack_convolution(const Layer& layer, const StandardStage& stage, const NumberFormat& input,
                                   std::vector<uint64_t>& words) {
  const int filters = built_sizes().filters;
  const compiler::BlockRuns runs(layer, input_.channels, filters, kBlock);
  const Weights& weights = weights_of(layer);
  const int parts = parts_needed(weights);
  const bool pairs = input_.channels <= kBlock / 2;
  set_fields(registers_, {{kPairColumns, pairs},
                          {kGroupBlocks, filters / kBlock},
                          {kInputBlocks, runs.blocks() * parts},
                          {kPadByte, input.zero_point & 0xFF}});
  const size_t table = words.size();
  words.resize(table + stage.table.size() / kBlock);
  std::copy_n(stage.table.data(), stage.table.size(), reinterpret_cast<int8_t*>(words.data() + table));
  table_ = since(table, words);
  for (int group = 0; group < runs.groups(); ++group) {
    const size_t start = words.size();
    const int first = group * filters;
    const int count = std::min(filters, round_up(layer.shape.channels, kBlock) - first);
    for (int filter = first; filter < first + count; ++filter) {
      // Lanes past the last filter repeat it, and land in the tensor's padding.
      append_constants(filter_constants(layer, stage, input, std::min(filter, layer.shape.channels - 1)), words);
    }
    std::vector<int>& blocks = group_blocks_.emplace_back();
    for (int i = 0; i < runs.blocks() * parts; ++i) {
      const int channel = kBlock * blocks.emplace_back(runs.first_block(group) + i / parts);
      for_each_position({layer.window.y.size, tap_columns(registers_), count}, [&](Position at) {
        const auto word = [&](int kx, int lanes) {
          return weight_word(layer, weights, first + at.channel, at.y, kx, channel, lanes, i % parts);
        };
        const int right = first_tap_column(registers_) + 2 * at.x;
        words.push_back(pairs ? word(right - 1, kBlock / 2) | word(right, kBlock / 2) << 32 : word(at.x, kBlock));
      });
    }
    group_parameters_.push_back(since(start, words));
  }
}

/// A pool takes one block at a time, and its output stage changes nothing.
void PackedLayer::pack_pool(const NumberFormat& type, std::vector<uint64_t>& words) {
  set_fields(registers_, {{kPool, 1},
                          {kOutputUnsigned, !type.is_signed},
                          {kGroupBlocks, 1},
                          {kInputBlocks, 1},
                          {kPadByte, type.is_signed ? 0x80 : 0},
                          {kOutputZeroByte, type.is_signed ? 0 : 128}});
  const size_t start = words.size();
  for (int lane = 0; lane < kBlock; ++lane) append_constants({0, 0, 1, 1, 0}, words);
  group_parameters_.assign(registers_[kOutputBlocks], since(start, words));
  for (int block = 0; block < registers_[kOutputBlocks]; ++block) group_blocks_.push_back({block});
}

Pass PackedLayer::pass(const Blocks& input, const Blocks& output, bool fuse_pool) const {
  Pass pass{registers_};
  set_fields(pass.registers, {{kFusePool, fuse_pool}});
  const Registers& r = pass.registers;
  const int unit = fuse_pool ? 2 : 1;
  const int steps_per_block = ceil_div(tap_count(r), built_sizes().taps);
  append(table_, pass.parameters);
  for (Job job; job.exists(r); job = job.next(r)) {
    const int group = job.first_block / r[kGroupBlocks];
    append(group_parameters_[group], pass.parameters);
    for (const int block : group_blocks_[group]) {
      for (int step = 0; step < steps_per_block; ++step)
        append_rectangle(input[block], input_.height, input_.width,
                         {job.cell_top(r), job.cell_left(r), job.cell_rows(r), job.cell_columns(r)}, pass.pixels);
    }
    const Tile area{job.top / unit, job.left / unit, job.rows(r) / unit, job.columns(r) / unit};
    for (int block = 0; block < job.blocks(r); ++block)
      append_rectangle(output[job.first_block + block], r[kOutputRows] / unit, r[kOutputColumns] / unit, area,
                       pass.results);
  }
  return pass;
}

void write_blocks(const Tensor& tensor, const Blocks& place, std::span<uint64_t> memory) {
  for_each_block(tensor.shape(), place,
                 [&](size_t word, size_t byte, int count) { std::memcpy(&memory[word], tensor.data() + byte, count); });
}

Tensor read_blocks(Shape shape, Storage storage, const Blocks& place, std::span<const uint64_t> memory) {
  Tensor tensor(shape, storage);
  for_each_block(shape, place,
                 [&](size_t word, size_t byte, int count) { std::memcpy(tensor.data() + byte, &memory[word], count); });
  return tensor;
}

}  // namespace goldvec::pl
