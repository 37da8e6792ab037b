// The TFLite operators that rearrange tensors, and those with which a file works out shapes.

#include <numeric>

#include "goldvec/sim/import/tflite/operators.hpp"

namespace goldvec::importing {
namespace {

int64_t axis_given(const TfliteCall& call, size_t input) {
  return Constant::scalar(call.constant(input).only()).integers()[0];
}

Item reshape_input(const TfliteCall& call) {
  Dims wanted = call.has(1) ? call.constant(1).integers() : call.output_dims;
  if (!call.is_constant(0) && wanted.size() > 1 && wanted[0] == call.batch) wanted[0] = 1;
  return reshaped(call.item(0), wanted);
}

Item squeeze_input(const TfliteCall& call) {
  if (count_of(call.output_dims) == count_of(call.dims(0))) return reshaped(call.item(0), call.output_dims);
  const std::vector<int32_t> axes = call.options.list<int32_t>(0);
  return squeezed(call.item(0), {axes.begin(), axes.end()});
}

Item pad_by(const TfliteCall& call, PadMode mode) {
  const Dims pads = call.constant(1).reshaped({std::ssize(call.dims(0)), 2}).transposed({1, 0}).integers();
  require(!call.has(2) || call.constant(2).only() == 0, "the only constant that it can pad with is 0");
  const auto middle = pads.begin() + std::ssize(call.dims(0));
  return padded(call.importer, call.item(0), {pads.begin(), middle}, {middle, pads.end()}, mode);
}

Item pad_input(const TfliteCall& call) { return pad_by(call, PadMode::zeros); }
Item mirror_input(const TfliteCall& call) {
  return pad_by(call, call.options.get<uint8_t>(0) == 0 ? PadMode::reflect : PadMode::symmetric);
}

Item repeat_cells(const TfliteCall& call) {
  const Dims& dims = call.dims(0);
  const Dims size = call.constant(1).integers();
  require(dims.size() == 4 && size.size() == 2 && std::ranges::min(size) > 0 && std::ranges::max(size) <= kMaxSide,
          "it takes a picture and two sides");
  const bool aligns_corners = call.options.get<uint8_t>(0) != 0;
  const float offset = call.options.get<uint8_t>(1) != 0 ? 0.5F : 0;
  std::vector<Dims> cells;
  for (const int64_t count : {dims[0], size[0], size[1], dims[3]}) {
    const size_t axis = cells.size();
    Dims& own = cells.emplace_back(count);
    std::iota(own.begin(), own.end(), 0);
    if (axis == 0 || axis == 3) continue;
    const int corners = aligns_corners && count > 1 ? 1 : 0;
    const float scale = static_cast<float>(dims[axis] - corners) / static_cast<float>(count - corners);
    for (int64_t& cell : own)
      cell = std::min(dims[axis] - 1, round_real((static_cast<float>(cell) + offset) * scale,
                                                 aligns_corners ? Rounding::half_away : Rounding::floor));
  }
  return resized_to_nearest(call.importer, call.item(0), cells);
}

template <bool kToDepth>
Item move_blocks(const TfliteCall& call) {
  const int64_t block = call.options.get<int32_t>(0);
  const Dims& dims = call.dims(0);
  require(dims.size() == 4 && block > 0 && block <= 64, "it takes a picture and a block of 1 to 64");
  const Dims split = kToDepth ? Dims{1, dims[1] / block, block, dims[2] / block, block, -1}
                              : Dims{1, dims[1], dims[2], block, block, -1};
  const Dims whole =
      kToDepth ? Dims{1, dims[1] / block, dims[2] / block, -1} : Dims{1, dims[1] * block, dims[2] * block, -1};
  return reshaped(transposed(call.importer, reshaped(call.item(0), split), {0, 1, 3, 2, 4, 5}), whole);
}

/// Each entry of its lists is a slice, a single place, a new axis or an ellipsis, as its masks say.
Item slice_with_strides(const TfliteCall& call) {
  enum Mask { kOpenStart, kOpenEnd, kEllipsis, kNewAxis, kSinglePlace, kEndIsLength };
  const Dims starts = call.constant(1).integers();
  const Dims ends = call.constant(2).integers();
  const Dims steps = call.constant(3).integers();
  require(ends.size() == starts.size() && steps.size() == starts.size() && starts.size() <= 8,
          "its lists differ in length");
  Item result = call.item(0);
  int64_t axis = 0;
  for (size_t i = 0; i < starts.size(); ++i) {
    const auto has = [&](Mask mask) { return (call.options.get<int32_t>(mask) >> i & 1) != 0; };
    if (has(kEllipsis)) {
      const int later_new_axes = std::popcount(call.options.get<uint32_t>(kNewAxis) >> (i + 1));
      axis = std::ssize(dims_of(result)) - (std::ssize(starts) - 1 - static_cast<int64_t>(i) - later_new_axes);
    } else if (has(kNewAxis)) {
      result = unsqueezed(result, {axis++});
    } else if (has(kSinglePlace)) {
      result = gathered_along(call.importer, result, axis,
                              Constant::scalar(has(kOpenStart) ? 0 : static_cast<double>(starts[i])));
    } else {
      const int64_t far = steps[i] > 0 ? INT32_MAX : INT32_MIN;
      const int64_t end = ends[i] + (call.options.get<uint8_t>(kEndIsLength) != 0 ? starts[i] : 0);
      result = sliced(call.importer, result, axis++, has(kOpenStart) ? -far : starts[i], has(kOpenEnd) ? far : end,
                      steps[i]);
    }
  }
  return result;
}

Item slice_input(const TfliteCall& call) {
  const Dims starts = call.constant(1).integers();
  const Dims lengths = call.constant(2).integers();
  require(starts.size() == lengths.size(), "its lists differ in length");
  Item result = call.item(0);
  for (int axis = 0; axis < std::ssize(starts); ++axis)
    result =
        sliced(call.importer, result, axis, starts[axis], lengths[axis] < 0 ? INT32_MAX : starts[axis] + lengths[axis]);
  return result;
}

Item split_evenly(const TfliteCall& call) {
  const int axis = axis_in(axis_given(call, 0), call.dims(1).size());
  const Dims lengths(call.output_count, call.dims(1)[axis] / static_cast<int64_t>(call.output_count));
  return split_part(call.importer, call.item(1), axis, lengths, call.output);
}

Item split_by_lengths(const TfliteCall& call) {
  const int axis = axis_in(axis_given(call, 2), call.dims(0).size());
  Dims lengths = call.constant(1).integers();
  std::ranges::replace(lengths, -1, call.dims(0)[axis] - std::reduce(lengths.begin(), lengths.end()) - 1);
  return split_part(call.importer, call.item(0), axis, lengths, call.output);
}

Item gather_input(const TfliteCall& call) {
  require(call.options.get<int32_t>(1) == 0, "batch_dims is not supported");
  return gathered_along(call.importer, call.item(0), call.options.get<int32_t>(0), call.constant(1));
}

Item pack_inputs(const TfliteCall& call) {
  const int64_t axis = call.options.get<int32_t>(1);
  std::vector<Item> parts;
  for (const Item& item : call.all()) parts.push_back(unsqueezed(item, {axis}));
  return joined(call.importer, parts, axis);
}

Item unpack_input(const TfliteCall& call) {
  return gathered_along(call.importer, call.item(0), call.options.get<int32_t>(1),
                        Constant::scalar(static_cast<double>(call.output)));
}

Item reverse_input(const TfliteCall& call) {
  Item result = call.item(0);
  for (const int64_t axis : call.constant(1).integers())
    result = sliced(call.importer, result, axis, -1, INT32_MIN, -1);
  return result;
}

Item multiply_along(const TfliteCall& call) {
  return folded(call.constant(0), call.constant(1).integers(), call.options.get<uint8_t>(0) != 0, 1, std::multiplies{});
}

template <bool kRemainder>
Item divide_down(const TfliteCall& call) {
  return combined(call.constant(0), call.constant(1),
                  [](double a, double b) { return kRemainder ? a - b * std::floor(a / b) : std::floor(a / b); });
}

Item list_sides(const TfliteCall& call) {
  Constant sides = Constant::list(call.dims(0));
  sides.format = call.output_format;
  return sides;
}

Item join_inputs(const TfliteCall& call) { return joined(call.importer, call.all(), call.options.get<int32_t>(0)); }
Item transpose_input(const TfliteCall& call) {
  return transposed(call.importer, call.item(0), call.constant(1).integers());
}
Item add_axis(const TfliteCall& call) { return unsqueezed(call.item(0), {axis_given(call, 1)}); }
Item tile_input(const TfliteCall& call) { return tiled(call.importer, call.item(0), call.constant(1).integers()); }
Item broadcast_input(const TfliteCall& call) {
  return broadcast(call.importer, call.item(0), call.constant(1).integers());
}
Item fill_shape(const TfliteCall& call) { return broadcast(call.importer, call.item(1), call.constant(0).integers()); }
Item count_up(const TfliteCall& call) { return counting(call.constant(0), call.constant(1), call.constant(2)); }
Item cast_input(const TfliteCall& call) { return cast(call.importer, call.item(0), call.output_format); }

}  // namespace

const TfliteOperators& tflite_shape_operators() {
  using enum TfliteOperator::Scales;
  static const TfliteOperators operators{
      {"RESHAPE", {reshape_input, ignored}},
      {"SQUEEZE", {squeeze_input, ignored}},
      {"EXPAND_DIMS", {add_axis, ignored}},
      {"TRANSPOSE", {transpose_input, ignored}},
      {"SPACE_TO_DEPTH", {move_blocks<true>, ignored}},
      {"DEPTH_TO_SPACE", {move_blocks<false>, ignored}},
      {"CONCATENATION", {join_inputs, ignored, 1}},
      {"PACK", {pack_inputs, ignored}},
      {"UNPACK", {unpack_input, ignored}},
      {"STRIDED_SLICE", {slice_with_strides, ignored}},
      {"SLICE", {slice_input, ignored}},
      {"SPLIT", {split_evenly, ignored}},
      {"SPLIT_V", {split_by_lengths, ignored}},
      {"GATHER", {gather_input, ignored}},
      {"REVERSE_V2", {reverse_input, ignored}},
      {"TILE", {tile_input, ignored}},
      {"BROADCAST_TO", {broadcast_input, ignored}},
      {"PAD", {pad_input, ignored}},
      {"PADV2", {pad_input, ignored}},
      {"MIRROR_PAD", {mirror_input, ignored}},
      {"RESIZE_NEAREST_NEIGHBOR", {repeat_cells, ignored}},
      {"CAST", {cast_input, unsupported}},
      {"SHAPE", {list_sides}},
      {"FILL", {fill_shape, unsupported}},
      {"RANGE", {count_up}},
      {"REDUCE_PROD", {multiply_along, unsupported}},
      {"FLOOR_DIV", {divide_down<false>, unsupported}},
      {"FLOOR_MOD", {divide_down<true>, unsupported}},
  };
  return operators;
}

}  // namespace goldvec::importing
