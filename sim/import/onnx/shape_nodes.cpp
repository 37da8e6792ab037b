// The ONNX operators that rearrange tensors, and those with which exporters work out shapes.

#include "goldvec/sim/import/onnx/call.hpp"

namespace goldvec::importing {
namespace {

Item constant_node(const Call& call) {
  require(call.node.attribute_size() == 1, "it must have one value");
  const ::onnx::AttributeProto& value = call.node.attribute(0);
  if (value.has_t()) return read_tensor(value.t(), call.model);
  Constant result = call.numbers(value.name());
  if (value.name().starts_with("value_int")) result.format = NumberFormat{64};
  return result.reshaped(value.name().ends_with('s') ? result.dims : Dims{});
}

Item filled_node(const Call& call) {
  const ::onnx::AttributeProto* value = call.attribute("value");
  require_modest(count_of(call.constant(0).integers()), "a computed constant");
  return (value != nullptr ? read_tensor(value->t(), call.model) : Constant::scalar(0))
      .reshaped({})
      .broadcast(call.constant(0).integers());
}

Item cast_node(const Call& call) {
  const FileFormat format = file_format_of(call.integer("to", 1));
  if (!call.is_constant(0)) {
    require(!format, "only a constant can become an integer");
    return call.item(0);
  }
  Constant result = call.constant(0).real();
  result.format = format;
  for (double& value : result.values) {
    if (format)
      value = static_cast<double>(
          std::clamp(round_real(value, Rounding::toward_zero), format->lowest(), format->highest()));
  }
  return result;
}

Item floor_node(const Call& call) {
  Constant result = call.constant(0).real();
  for (double& value : result.values) value = std::floor(value);
  return result;
}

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

Item squeeze_node(const Call& call) {
  Dims dims = call.dims(0);
  const Dims axes = call.integers("axes", 1);
  for (const int64_t axis : axes) dims[axis_in(axis, dims.size())] = -1;
  std::erase(dims, axes.empty() ? 1 : -1);
  return reshaped(call.item(0), dims);
}

Item unsqueeze_node(const Call& call) {
  Dims dims = call.dims(0);
  Dims axes = call.integers("axes", 1);
  const size_t rank = dims.size() + axes.size();
  for (int64_t& axis : axes) axis = axis_in(axis, rank);
  std::sort(axes.begin(), axes.end());
  for (const int64_t axis : axes) dims.insert(dims.begin() + std::min<int64_t>(axis, std::ssize(dims)), 1);
  return reshaped(call.item(0), dims);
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

Item concat_node(const Call& call) {
  if (call.is_constant(0) && call.dims(0).size() == 1) {
    Constant list{{}, {}, call.constant(0).real().format};
    for (size_t i = 0; i < call.items.size(); ++i) {
      const Constant part = call.constant(i).real();
      require(part.format == list.format, "its inputs differ in type");
      list.values.insert(list.values.end(), part.values.begin(), part.values.end());
      require_modest(count_of(list.dims = {std::ssize(list.values)}), "a computed constant");
    }
    return list;
  }
  std::vector<Value> parts;
  for (size_t i = 0; i < call.items.size(); ++i) parts.push_back(call.value(i));
  return call.importer.concatenate(parts, call.integer("axis", 1));
}

/// Counts a negative place from the end, and keeps it within low..high.
int64_t place_in(int64_t place, int64_t count, int64_t low, int64_t high) {
  return std::min(high, std::max(low, place < 0 ? place + count : place));
}

Item shape_node(const Call& call) {
  const Dims& dims = call.dims(0);
  const int64_t rank = std::ssize(dims);
  const int64_t first = place_in(call.integer("start", 0), rank, 0, rank);
  return Constant::list({dims.begin() + first, dims.begin() + place_in(call.integer("end", rank), rank, first, rank)});
}

Item gather_node(const Call& call) {
  const Constant list = call.constant(0).real();
  require(list.dims.size() == 1, "only a list can be gathered from");
  Constant result{call.dims(1), {}, list.format};
  for (const int64_t index : call.constant(1).integers())
    result.values.push_back(list.values[axis_in(index, list.values.size())]);
  return result;
}

Item slice_node(const Call& call) {
  const Constant whole = call.constant(0).real();
  const Dims starts = call.integers("starts", 1);
  const Dims ends = call.integers("ends", 2);
  const Dims axes = call.axes(starts.size(), 3);
  const Dims steps = call.has(4) ? call.constant(4).integers() : Dims(starts.size(), 1);
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "its lists differ in length");
  Dims dims = whole.dims;
  Dims strides = strides_of(dims);
  int64_t first = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = axis_in(axes[i], dims.size());
    require(steps[i] != 0, "a step is 0");
    const int64_t back = steps[i] < 0 ? 1 : 0;
    const int64_t start = place_in(starts[i], dims[axis], 0, dims[axis] - back);
    const int64_t span = place_in(ends[i], dims[axis], -back, dims[axis] - back) - start;
    first += start * strides[axis];
    dims[axis] = std::max<int64_t>(0, (span + steps[i] + 2 * back - 1) / steps[i]);
    strides[axis] *= dims[axis] > 1 ? steps[i] : 1;
  }
  return Constant{dims, gathered(whole.values, strided_indices(dims, strides, first)), whole.format};
}

Item identity_node(const Call& call) { return call.item(0); }

}  // namespace

const Handlers& shape_handlers() {
  static const Handlers handlers{
      {"Constant", constant_node},
      {"ConstantOfShape", filled_node},
      {"Cast", cast_node},
      {"Floor", floor_node},
      {"Reshape", reshape_node},
      {"Flatten", flatten_node},
      {"Squeeze", squeeze_node},
      {"Unsqueeze", unsqueeze_node},
      {"Transpose", transpose_node},
      {"SpaceToDepth", block_node<true>},
      {"DepthToSpace", block_node<false>},
      {"Concat", concat_node},
      {"Shape", shape_node},
      {"Gather", gather_node},
      {"Slice", slice_node},
      {"Identity", identity_node},
      {"Dropout", identity_node},
  };
  return handlers;
}

}  // namespace goldvec::importing
