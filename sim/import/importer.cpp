#include "goldvec/sim/import/importer.hpp"

#include <numeric>
#include "goldvec/sim/import/draft.hpp"
#include "goldvec/sim/import/phases.hpp"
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

}  // namespace

Value Importer::convolve(const Value& input, const Constant& weights, const Constant* bias, Sliding sliding) {
  require(weights.dims.size() == 4, "only rows and columns can be convolved");
  const Signal signal = as_windowed(input, order_);
  const Shape shape = backend_.shape(signal);
  sliding.size = {weights.dims[1], weights.dims[2]};
  const Window window = window_over(shape, sliding);
  const Filters filters = filters_of(weights, sliding.dilation);
  require(shape.channels % weights.dims[3] == 0, "weights for {} channels do not fit an input of {}", weights.dims[3],
          shape.channels);
  const auto groups = static_cast<int>(shape.channels / weights.dims[3]);
  return as_tensor(backend_.convolve(signal, window, groups, filters, bias), input.dims.size(), order_);
}

Value Importer::convolve_transposed(const Value& input, const Constant& weights, const Constant* bias,
                                    const Sliding& sliding, std::array<int64_t, 2> size) {
  require(weights.dims.size() == 4, "only rows and columns can be convolved");
  const Signal signal = as_windowed(input, order_);
  const Shape shape = backend_.shape(signal);
  require(weights.dims[3] > 0 && shape.channels % weights.dims[3] == 0,
          "weights for {} channels do not fit an input of {}", weights.dims[3], shape.channels);
  const auto groups = static_cast<int>(shape.channels / weights.dims[3]);
  const Phases phases(shape, filters_of(weights, sliding.dilation), groups, sliding, size);
  const std::optional<Constant> biases =
      bias == nullptr
          ? std::nullopt
          : std::optional(
                bias->broadcast({weights.dims[0]}).picked(phases.source_filters, {std::ssize(phases.source_filters)}));
  const Signal sums = backend_.convolve(signal, phases.window, groups, phases.filters, biases ? &*biases : nullptr);
  const Shape made = backend_.shape(sums);
  Value result =
      pick({sums, {static_cast<int64_t>(made.size())}}, phases.places(made), {1, size[0], size[1], weights.dims[0]});
  // What follows belongs in the convolution's output stage, even if an edge is cut off.
  result.is_part = false;
  if (input.dims.size() == 3) result = reshape(result, {1, size[1], weights.dims[0]});
  if (order_ == AxisOrder::hwc) return result;
  return transpose(result, input.dims.size() == 3 ? Dims{0, 2, 1} : Dims{0, 3, 1, 2});
}

Value Importer::multiply_matrices(const Value& first, const Value& second, MatrixKernel kernel) {
  require(first.dims.size() >= 2 && second.dims.size() >= 2 && first.dims.back() == second.dims.rbegin()[1],
          "{} and {} cannot be multiplied as matrices", text_of(first.dims), text_of(second.dims));
  Dims dims = broadcast_dims({first.dims.begin(), first.dims.end() - 2}, {second.dims.begin(), second.dims.end() - 2});
  const auto as_matrices = [&](const Value& value) {
    Dims own = dims;
    own.insert(own.end(), value.dims.end() - 2, value.dims.end());
    const Dims stacked{1, count_of(dims), own.rbegin()[1], own.back()};
    const Value all = expanded(value, own);
    const bool keeps_name = picture_shape(own, AxisOrder::hwc) == picture_shape(stacked, AxisOrder::hwc);
    return as_picture(keeps_name ? all : reshape(all, stacked), AxisOrder::hwc);
  };
  const Signal left = as_matrices(first);
  const Signal product = backend_.multiply_matrices(left, as_matrices(second), kernel);
  dims.insert(dims.end(), {first.dims.rbegin()[1], second.dims.back()});
  return {product, dims};
}

Value Importer::dense(const Value& tensor, const Constant& weights, const Constant* bias, MatrixKernel kernel) {
  const bool is_all_of_it =
      count_of(tensor.dims) == static_cast<int64_t>(backend_.shape(tensor.signal).size()) && !tensor.is_part;
  const Value input = is_all_of_it ? tensor : Value{as_picture(tensor, AxisOrder::hwc, false), tensor.dims};
  require(weights.dims.size() == 2 && !input.dims.empty() && input.dims.back() == weights.dims[1],
          "weights of {} do not fit an input of {}", text_of(weights.dims), text_of(input.dims));
  const int64_t depth = weights.dims[1];
  Filters filters = filters_of(weights.reshaped({weights.dims[0], 1, 1, depth}));
  filters.is_dense = kernel == MatrixKernel::dense;
  Dims dims = input.dims;
  dims.back() = weights.dims[0];
  if (count_of(input.dims) > depth) {
    const Signal rows = as_picture(input, AxisOrder::hwc);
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
  const Signal signal = as_windowed(input, order_);
  const Node node = node_of(ops::maxpool, {}, pool_window(backend_.shape(signal), sliding));
  return as_tensor(backend_.move(node, {signal}), input.dims.size(), order_);
}

Value Importer::average_pool(const Value& input, const Sliding& sliding, bool counts_padding, bool whole_is_special) {
  const Signal signal = as_windowed(input, order_);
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

Value Importer::reduce_window(const Value& input, const Dims& reduced, AxisOrder order, bool takes_maximum) {
  const auto [rows, columns] = rows_and_columns(reduced, input, order, 0);
  const Signal signal = as_windowed(input, order);
  const Shape shape = backend_.shape(signal);
  const Window window{{rows != 0 ? shape.height : 1}, {columns != 0 ? shape.width : 1}};
  const Signal result = takes_maximum ? backend_.move(node_of(ops::maxpool, {}, window), {signal})
                                      : backend_.average(signal, window, Average::over_picture);
  return as_tensor(result, input.dims.size(), order);
}

Value Importer::reduce(const Value& input, const Dims& axes, bool keeps_axes, bool takes_maximum) {
  const size_t rank = input.dims.size();
  Dims reduced(rank);
  for (const int64_t axis : axes) reduced[axis_in(axis, rank)] = 1;
  Dims dims;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (reduced[axis] == 0 || keeps_axes) dims.push_back(reduced[axis] == 0 ? input.dims[axis] : 1);
  }
  const bool has_channels =
      (rank == 3 || rank == 4) && input.dims[0] == 1 && reduced[0] == 0 && reduced[1] + reduced.back() < 2;
  if (has_channels) return reshape(reduce_window(input, reduced, order_where(reduced, 0, order_), takes_maximum), dims);
  // The axes that go become the columns of one row, and those that stay its channels.
  Dims permutation(rank);
  std::iota(permutation.begin(), permutation.end(), 0);
  std::stable_partition(permutation.begin(), permutation.end(), [&](int64_t axis) { return reduced[axis] != 0; });
  const Value row = reshape(transpose(input, permutation), {1, -1, count_of(dims)});
  return reshape(reduce_window(row, {0, 1, 0}, AxisOrder::hwc, takes_maximum), dims);
}

Value Importer::upsample(const Value& input, const Dims& factors) {
  const AxisOrder order = order_where(factors, 1, order_);
  const Signal signal = as_windowed(input, order);
  const Window window = window_over(backend_.shape(signal), {.stride = rows_and_columns(factors, input, order, 1)});
  return as_tensor(backend_.move(node_of(ops::upsample, {}, window), {signal}), input.dims.size(), order);
}

Value Importer::resize(const Value& input, AxisOrder order, const Resizing& resizing) {
  return as_tensor(backend_.resize(as_windowed(input, order), resizing), input.dims.size(), order);
}

Value Importer::pad(const Value& input, const Dims& before, const Dims& after) {
  if (before == Dims(before.size()) && after == before) return input;
  const size_t rank = input.dims.size();
  require(before.size() == rank && after.size() == rank && rank >= 2 && rank <= 4 && input.dims[0] == 1 &&
              before[0] == 0 && after[0] == 0,
          "it may pad only the rows, columns and channels of a picture, and this is {}", text_of(input.dims));
  // An input's own order may be a wrong guess, which the padding then shows.
  const bool knows_order = is_picture(input, handiest_order(input)) && !backend_.unread_input(input.signal);
  const AxisOrder order = knows_order ? handiest_order(input) : order_where(before, 0, order_where(after, 0, order_));
  const auto by_side = [&](Dims amounts) {
    if (order == AxisOrder::chw) std::rotate(amounts.begin() + 1, amounts.begin() + 2, amounts.end());
    amounts.insert(amounts.begin(), 4 - rank, 0);
    return amounts;
  };
  const Dims first = by_side(before);
  const Dims last = by_side(after);
  const Signal signal = as_picture(input, order);
  Node node = node_of(
      ops::pad, {}, window_over(backend_.shape(signal), {.before = {first[1], first[2]}, .after = {last[1], last[2]}}));
  const auto limited = [](int64_t count) { return static_cast<int>(std::min<int64_t>(count, kMaxSide + 1)); };
  node.parameters = ChannelPadding{limited(first[3]), limited(last[3])};
  return as_tensor(backend_.pad(std::move(node), signal), rank, order);
}

Value Importer::concatenate(const std::vector<Value>& inputs, int64_t given_axis) {
  const size_t rank = inputs.at(0).dims.size();
  const int axis = axis_in(given_axis, rank);
  Dims dims = inputs[0].dims;
  for (const Value& input : std::span(inputs).subspan(1)) {
    Dims fitting = dims;
    if (input.dims.size() == rank) fitting[axis] = input.dims[axis];
    require(input.dims == fitting, "cannot join {} and {}", text_of(inputs[0].dims), text_of(input.dims));
    dims[axis] += input.dims[axis];
  }
  const bool has_own_sides = rank >= 2 && rank <= 4 && dims[0] == 1;
  if (!has_own_sides) {
    // The other axes are folded into one before and one after it.
    const int64_t outer = count_of({dims.begin(), dims.begin() + axis});
    const int64_t inner = strides_of(dims)[axis];
    std::vector<Value> folded;
    for (const Value& input : inputs)
      folded.push_back(reshape(input, inner == 1 ? Dims{1, outer, -1} : Dims{1, outer, -1, inner}));
    return reshape(concatenate(folded, 2), dims);
  }
  const auto all_walk_in = [&](AxisOrder order) {
    return std::ranges::all_of(inputs,
                               [&](const Value& input) { return input.walks_in(backend_.shape(input.signal), order); });
  };
  const AxisOrder other = order_ == AxisOrder::hwc ? AxisOrder::chw : AxisOrder::hwc;
  const AxisOrder order = !all_walk_in(order_) && all_walk_in(other) ? other : order_;
  std::vector<Signal> signals;
  for (const Value& input : inputs) signals.push_back(as_picture(input, order));
  const int channel_axis = order == AxisOrder::chw ? 1 : static_cast<int>(rank) - 1;
  const int column_axis = static_cast<int>(rank) - (order == AxisOrder::chw ? 1 : 2);
  Node node = node_of(axis == channel_axis ? ops::route : ops::concat, {});
  if (axis != channel_axis) node.parameters = Joining{axis == column_axis ? PictureAxis::columns : PictureAxis::rows};
  return {backend_.move(std::move(node), signals), dims, order};
}

Value Importer::across(const Value& input, int64_t given_axis, const std::function<Signal(Signal)>& layer) {
  const size_t rank = input.dims.size();
  const size_t axis = axis_in(given_axis, rank);
  if (axis + 1 == rank || (axis == 1 && input.dims[0] == 1)) {
    const AxisOrder order = axis + 1 == rank ? AxisOrder::hwc : AxisOrder::chw;

    Value result{layer(as_picture(input, order)), input.dims, order};
    result.dims[axis] = backend_.shape(result.signal).channels;
    return result;
  }
  Dims exchange(rank);
  std::iota(exchange.begin(), exchange.end(), 0);
  std::swap(exchange[axis], exchange.back());
  return transpose(across(transpose(input, exchange), -1, layer), exchange);
}

Value Importer::softmax(const Value& input, int64_t axis, Softmax form) {
  return across(input, axis, [&](Signal logits) { return backend_.softmax(logits, form); });
}

Value Importer::argmax(const Value& input, int64_t axis, TieRule rule) {
  return across(input, axis,
                [&](Signal scores) { return *index_signals_.insert(backend_.argmax(scores, rule)).first; });
}

}  // namespace goldvec::importing
