#include "goldvec/sim/import/importer.hpp"

#include "goldvec/sim/import/draft.hpp"
#include "goldvec/sim/import/window.hpp"

namespace goldvec::importing {
namespace {

Window pool_window(Shape input, const Sliding& sliding) {
  require(sliding.dilation == Sliding{}.dilation, "a pool cannot be dilated");
  return window_over(input, sliding);
}

/// Of a list with an entry per axis, those of rows and columns. The others must be `neutral`.
std::array<int64_t, 2> rows_and_columns(Dims list, const Value& value, AxisOrder order, int64_t neutral) {
  require(list.size() == value.dims.size() && (list.size() == 3 || list.size() == 4), "{} does not fit a tensor of {}",
          text_of(list), text_of(value.dims));
  if (order == AxisOrder::chw) std::rotate(list.begin() + 1, list.begin() + 2, list.end());
  require(list.front() == neutral && list.back() == neutral, "it may change only rows and columns");
  return {list.size() == 4 ? list[1] : neutral, list[list.size() - 2]};
}

/// The order that a tensor of rows and columns has now, which a transposition may have made other than the graph's.
AxisOrder order_where(const Dims& list, int64_t neutral, AxisOrder usual) {
  return list.size() > 2 && list[1] != neutral       ? AxisOrder::hwc
         : list.size() > 2 && list.back() != neutral ? AxisOrder::chw
                                                     : usual;
}

void set_scales(Grid& grid, const Constant& scales) {
  const std::vector<double> values = scales.real().values;
  const bool are_equal = all_equal(values);
  grid.scales.assign(values.begin(), are_equal ? values.begin() + 1 : values.end());
}

}  // namespace

Value Importer::convolve(const Value& input, const Constant& weights, const Constant* bias, Sliding sliding) {
  require(weights.dims.size() == 4 && (input.dims.size() == 3 || input.dims.size() == 4),
          "only rows and columns can be convolved");
  const Signal signal = as_picture(input, order_);
  const Shape shape = backend_.shape(signal);
  sliding.size = {weights.dims[1], weights.dims[2]};
  const Window window = window_over(shape, sliding);
  const Filters filters = filters_of(weights, sliding.dilation);
  require(shape.channels % weights.dims[3] == 0, "weights for {} channels do not fit an input of {}", weights.dims[3],
          shape.channels);
  const auto groups = static_cast<int>(shape.channels / weights.dims[3]);
  return as_tensor(backend_.convolve(signal, window, groups, filters, bias), input.dims.size(), order_);
}

Value Importer::dense(const Value& input, const Constant& weights, const Constant* bias) {
  require(weights.dims.size() == 2 && !input.dims.empty() && input.dims.back() == weights.dims[1],
          "weights of {} do not fit an input of {}", text_of(weights.dims), text_of(input.dims));
  const int64_t depth = weights.dims[1];
  Filters filters = filters_of(weights.reshaped({weights.dims[0], 1, 1, depth}));
  filters.is_dense = true;
  Dims dims = input.dims;
  dims.back() = weights.dims[0];
  if (count_of(input.dims) > depth) {
    const Signal rows = as_picture(input.dims.size() == 4 ? input : reshape(input, {1, -1, depth}), AxisOrder::hwc);
    return {backend_.convolve(rows, {}, 1, filters, bias), dims};
  }
  // The weights are put in the signal's order, so a flattened picture needs no layer to move it.
  const Shape shape = backend_.shape(input.signal);
  const Indices places = places_of(input);
  const xt::xtensor<float, 4> given = filters.values;
  filters.values.resize({filters.count(), static_cast<size_t>(shape.height), static_cast<size_t>(shape.width),
                         static_cast<size_t>(shape.channels)});
  for (size_t first = 0; first < given.size(); first += depth) {
    for (size_t k = 0; k < places.size(); ++k) filters.values.flat(first + places[k]) = given.flat(first + k);
  }
  return {backend_.convolve(settle(input), {{shape.height}, {shape.width}}, 1, filters, bias), dims};
}

Value Importer::max_pool(const Value& input, const Sliding& sliding) {
  const Signal signal = as_picture(input, order_);
  const Node node = node_of(ops::maxpool, {}, pool_window(backend_.shape(signal), sliding));
  return as_tensor(backend_.move(node, {signal}), input.dims.size(), order_);
}

Value Importer::average_pool(const Value& input, const Sliding& sliding, bool counts_padding, bool whole_is_special) {
  const Signal signal = as_picture(input, order_);
  const Shape shape = backend_.shape(signal);
  const Window window = pool_window(shape, sliding);
  Sliding plain = sliding;
  plain.covers_the_end = false;
  const Window stated = window_over(shape, plain);
  require(!counts_padding || window == stated, "its last window runs past the padding that it counts");
  const bool whole =
      whole_is_special && !window.is_padded() && window.y.size == shape.height && window.x.size == shape.width;
  const Average kind = whole                                   ? Average::over_picture
                       : window.is_padded() && !counts_padding ? Average::over_cells
                                                               : Average::over_window;
  return as_tensor(backend_.average(signal, window, kind), input.dims.size(), order_);
}

Value Importer::reduce(const Value& input, const Dims& axes, bool keeps_axes, bool takes_maximum) {
  const size_t rank = input.dims.size();
  Dims reduced(rank);
  for (const int64_t axis : axes) reduced[axis_in(axis, rank)] = 1;
  const AxisOrder order = order_where(reduced, 0, order_);
  const auto [rows, columns] = rows_and_columns(reduced, input, order, 0);
  const Signal signal = as_picture(input, order);
  const Shape shape = backend_.shape(signal);
  const Window window{{rows != 0 ? shape.height : 1}, {columns != 0 ? shape.width : 1}};
  Value result = as_tensor(takes_maximum ? backend_.move(node_of(ops::maxpool, {}, window), {signal})
                                         : backend_.average(signal, window, Average::over_picture),
                           rank, order);
  for (size_t axis = rank; !keeps_axes && axis-- > 0;) {
    if (reduced[axis] != 0) result.dims.erase(result.dims.begin() + static_cast<ptrdiff_t>(axis));
  }
  return result;
}

Value Importer::upsample(const Value& input, const Dims& factors) {
  const AxisOrder order = order_where(factors, 1, order_);
  const Signal signal = as_picture(input, order);
  const Window window = window_over(backend_.shape(signal), {.stride = rows_and_columns(factors, input, order, 1)});
  return as_tensor(backend_.move(node_of(ops::upsample, {}, window), {signal}), input.dims.size(), order);
}

Value Importer::pad(const Value& input, const Dims& before, const Dims& after) {
  if (before == Dims(before.size()) && after == before) return input;
  const AxisOrder order = order_where(before, 0, order_where(after, 0, order_));
  const Sliding sliding{.before = rows_and_columns(before, input, order, 0),
                        .after = rows_and_columns(after, input, order, 0)};
  const Signal signal = as_picture(input, order);
  return as_tensor(backend_.pad(signal, window_over(backend_.shape(signal), sliding)), input.dims.size(), order);
}

Value Importer::concatenate(const std::vector<Value>& inputs, int64_t axis) {
  require(!inputs.empty(), "it has no inputs");
  const size_t rank = inputs[0].dims.size();
  const AxisOrder order = order_with_channels_on(axis, rank);
  std::vector<Signal> signals;
  for (const Value& input : inputs) {
    require(input.dims.size() == rank, "cannot join {} and {}", text_of(inputs[0].dims), text_of(input.dims));
    signals.push_back(as_picture(input, order));
  }
  return as_tensor(backend_.move(node_of(ops::route, {}), signals), rank, order);
}

Value Importer::softmax(const Value& input, int64_t axis, float sharpness) {
  const size_t rank = input.dims.size();
  const AxisOrder order = order_with_channels_on(axis, rank);
  return as_tensor(backend_.softmax(as_picture(input, order), sharpness), rank, order);
}

Value Importer::apply(const Operation& operation, Value input, const Constant& operand) {
  const Constant constants = per_channel(input, operand);
  const bool divides = operation.kind == Operation::Kind::divide && !operation.swapped;
  if (!is_input(input.signal) || operation.kind <= Operation::Kind::clamp || scaling_is_settled_[input.signal]) {
    return {backend_.apply(operation, settle(input), constants), input.dims, input.order, input.places};
  }
  // What is done to the input before any layer is part of preparing it.
  const size_t channels = backend_.shape(input.signal).channels;
  const std::vector<double> values = constants.real().values;
  input.scaling.resize(input.scaling.size() + 3 * channels);
  double* step = &input.scaling[input.scaling.size() - 3 * channels];
  for (size_t c = 0; c < channels; ++c) {
    const double value = values[c % values.size()];
    std::tie(step[c], step[channels + c]) = divides ? std::pair{1.0, 0.0} : operation.as_affine(value);
    step[2 * channels + c] = divides ? value : 1;
  }
  return input;
}

Value Importer::combine(const Operation& operation, const Value& first, const Value& second) {
  require(first.dims == second.dims, "its inputs are {} and {}, but only constants are broadcast", text_of(first.dims),
          text_of(second.dims));
  const bool one_view =
      backend_.shape(first.signal) == backend_.shape(second.signal) &&
      ((!first.places && !second.places && first.order == second.order) || places_of(first) == places_of(second));
  if (one_view)
    return {backend_.combine(operation, settle(first), settle(second)), first.dims, first.order, first.places};
  const Signal signal = as_picture(first, order_);
  return {backend_.combine(operation, signal, as_picture(second, order_)), first.dims, order_};
}

Value Importer::quantize(Value input, Grid grid, const Constant& scale, bool as_integers) {
  set_scales(grid, per_channel(input, scale));
  return {backend_.quantize(settle(input), grid, as_integers), input.dims, input.order, input.places};
}

Value Importer::dequantize(Value input, Grid grid, const Constant& scale) {
  set_scales(grid, per_channel(input, scale));
  return {backend_.dequantize(settle(input), grid), input.dims, input.order, input.places};
}

}  // namespace goldvec::importing
