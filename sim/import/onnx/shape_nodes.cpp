// The ONNX operators that rearrange tensors.

#include "goldvec/sim/import/onnx/call.hpp"

namespace goldvec::importing {
namespace {

Item reshape_node(const Call& call) {
  Dims wanted = call.integers("shape", 1);
  // A file with a fixed batch repeats its size.
  if (!call.is_constant(0) && !wanted.empty() && wanted[0] == call.batch && wanted.size() > 1) wanted[0] = 1;
  return reshaped(call.item(0), wanted);
}

Item flatten_node(const Call& call) {
  const Dims& dims = call.dims(0);
  const int64_t axis = call.integer("axis", 1);
  const int cut = axis == std::ssize(dims) ? static_cast<int>(axis) : axis_in(axis, dims.size());
  return reshaped(call.item(0), {count_of({dims.begin(), dims.begin() + cut}), -1});
}

Item transpose_node(const Call& call) {
  Dims order = call.integers("perm");
  for (int64_t axis = order.empty() ? std::ssize(call.dims(0)) : 0; axis-- > 0;) order.push_back(axis);
  return transposed(call.importer, call.item(0), order);
}

template <bool kToDepth>
Item block_node(const Call& call) {
  const int64_t block = call.integer("blocksize", 1);
  const Dims& dims = call.dims(0);
  require(dims.size() == 4 && block > 0 && block <= 64, "it takes a picture and a block of 1 to 64");
  const auto rearranged = [&](const Dims& split, const Dims& order, const Dims& joined) {
    return reshaped(transposed(call.importer, reshaped(call.item(0), split), order), joined);
  };
  const auto [height, width] = std::pair{dims[2], dims[3]};
  if (kToDepth)
    return rearranged({1, -1, height / block, block, width / block, block}, {0, 3, 5, 1, 2, 4},
                      {1, -1, height / block, width / block});
  const Dims joined{1, -1, height * block, width * block};
  return call.text("mode", "DCR") == "DCR"
             ? rearranged({1, block, block, -1, height, width}, {0, 3, 4, 1, 5, 2}, joined)
             : rearranged({1, -1, block, block, height, width}, {0, 1, 4, 2, 5, 3}, joined);
}

Item slice_node(const Call& call) {
  const Dims starts = call.integers("starts", 1);
  const Dims ends = call.integers("ends", 2);
  const Dims axes = call.axes(starts.size(), 3);
  const Dims steps = call.has(4) ? call.constant(4).integers() : Dims(starts.size(), 1);
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "its lists differ in length");
  Item result = call.item(0);
  for (size_t i = 0; i < axes.size(); ++i)
    result = sliced(call.importer, result, axes[i], starts[i], ends[i], steps[i]);
  return result;
}

Item split_node(const Call& call) {
  const int axis = axis_in(call.integer("axis", 0), call.dims(0).size());
  Dims lengths = call.integers("split", 1);
  if (lengths.empty()) {
    const auto parts = static_cast<int64_t>(call.output_count);
    lengths.assign(parts, ceil_div(call.dims(0)[axis], parts));
    lengths.back() = call.dims(0)[axis] - (parts - 1) * lengths[0];
  }
  return split_part(call.importer, call.item(0), axis, lengths, call.output);
}

Item pad_node(const Call& call) {
  const size_t rank = call.dims(0).size();
  const Dims pads = call.integers("pads", 1);
  const Dims axes = call.axes(rank, 3);
  require(pads.size() == 2 * axes.size(), "it needs two amounts for each axis");
  const size_t named = choose(name_list("constant", "edge", "reflect", "wrap"), call.text("mode", "constant"));
  const PadMode mode = std::array{PadMode::zeros, PadMode::edge, PadMode::reflect, PadMode::wrap}[named];
  const Constant filling = call.numbers("value", 2);
  require(pads == Dims(pads.size()) || mode != PadMode::zeros || filling.values.empty() || filling.only() == 0,
          "the only constant that it can pad with is 0");
  Dims before(rank);
  Dims after(rank);
  for (size_t i = 0; i < axes.size(); ++i)
    std::tie(before[axis_in(axes[i], rank)], after[axis_in(axes[i], rank)]) = std::pair{pads[i], pads[axes.size() + i]};
  return padded(call.importer, call.item(0), before, after, mode);
}

Item expand_node(const Call& call) { return broadcast(call.importer, call.item(0), call.constant(1).integers()); }
Item tile_node(const Call& call) { return tiled(call.importer, call.item(0), call.constant(1).integers()); }
Item gather_node(const Call& call) {
  return gathered_along(call.importer, call.item(0), call.integer("axis", 0), call.constant(1));
}
Item concat_node(const Call& call) { return joined(call.importer, call.all(), call.integer("axis", 1)); }
Item squeeze_node(const Call& call) { return squeezed(call.item(0), call.integers("axes", 1)); }
Item unsqueeze_node(const Call& call) { return unsqueezed(call.item(0), call.integers("axes", 1)); }
Item identity_node(const Call& call) { return call.item(0); }

Item cast_node(const Call& call) {
  const int64_t type = call.integer("to", 1);
  if (type == ::onnx::TensorProto::BOOL && call.is_constant(0))
    return cast(call.importer, combined(call.constant(0), Constant::scalar(0), std::not_equal_to{}),
                file_format_of(type));
  return cast(call.importer, call.item(0), file_format_of(type));
}

Item cast_like_node(const Call& call) {
  return cast(call.importer, call.item(0), call.is_constant(1) ? call.constant(1).real().format : std::nullopt);
}

}  // namespace

const Handlers& shape_handlers() {
  static const Handlers handlers{
      {"Cast", cast_node},
      {"CastLike", cast_like_node},
      {"Reshape", reshape_node},
      {"Flatten", flatten_node},
      {"Squeeze", squeeze_node},
      {"Unsqueeze", unsqueeze_node},
      {"Transpose", transpose_node},
      {"SpaceToDepth", block_node<true>},
      {"DepthToSpace", block_node<false>},
      {"Concat", concat_node},
      {"Gather", gather_node},
      {"Slice", slice_node},
      {"Split", split_node},
      {"Pad", pad_node},
      {"Expand", expand_node},
      {"Tile", tile_node},
      {"Identity", identity_node},
      {"Dropout", identity_node},
  };
  return handlers;
}

}  // namespace goldvec::importing
