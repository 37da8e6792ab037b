// The part of Importer that relates a tensor's axes to a signal's rows, columns and channels.

#include <numeric>

#include "goldvec/sim/import/draft.hpp"
#include "goldvec/sim/import/importer.hpp"

namespace goldvec::importing {
namespace {

Shape picture_shape(const Dims& dims, AxisOrder order) {
  require(dims.size() <= 1 || (dims.size() <= 4 && dims[0] == 1),
          "a tensor of {} is no batch of pictures or of vectors", text_of(dims));
  count_of(dims);
  std::vector<int> sides(dims.begin() + (dims.size() > 1 ? 1 : 0), dims.end());
  if (order == AxisOrder::chw && !sides.empty()) std::rotate(sides.begin(), sides.begin() + 1, sides.end());
  sides.insert(sides.begin(), 3 - sides.size(), 1);
  return {sides[0], sides[1], sides[2]};
}

/// The index of each element, when they are walked in `order`.
Indices walk(Shape shape, AxisOrder order) {
  require_modest(static_cast<int64_t>(shape.size()), "a tensor that is rearranged");
  return transposed_indices({shape.height, shape.width, shape.channels},
                            order == AxisOrder::chw ? Dims{2, 0, 1} : Dims{0, 1, 2});
}

Indices inverse(const Indices& indices) {
  Indices result(indices.size());
  for (size_t i = 0; i < indices.size(); ++i) result[indices[i]] = static_cast<int32_t>(i);
  return result;
}

bool walks_in(const Value& value, Shape shape, AxisOrder order) {
  return !value.places && (value.order == order || shape.pixels() == 1 || shape.channels == 1);
}

}  // namespace

InputForm InputForm::guess(const Dims& dims, AxisOrder usual) {
  if (dims.size() != 4) return {picture_shape({count_of(dims)}, AxisOrder::hwc), AxisOrder::hwc};
  const AxisOrder order = dims[3] <= 4 && dims[1] > 4 ? AxisOrder::hwc : usual;
  return {picture_shape(dims, order), order};
}

Importer::Importer(Backend& backend, AxisOrder order, std::vector<InputForm> inputs)
    : backend_(backend), order_(order), inputs_(std::move(inputs)), scaling_is_settled_(inputs_.size()) {
  for (size_t i = 0; i < inputs_.size(); ++i) backend.info().intakes[i].order = inputs_[i].order;
}

Dims Importer::resolve(Dims wanted, const Dims& dims) {
  for (size_t i = 0; i < std::min(wanted.size(), dims.size()); ++i) wanted[i] = wanted[i] == 0 ? dims[i] : wanted[i];
  if (const auto rest = std::find(wanted.begin(), wanted.end(), -1); rest != wanted.end()) {
    *rest = 1;
    *rest = count_of(dims) / std::max<int64_t>(1, count_of(wanted));
  }
  require(count_of(wanted) == count_of(dims), "{} cannot become {}", text_of(dims), text_of(wanted));
  return wanted;
}

Value Importer::reshape(Value value, const Dims& dims) {
  value.dims = resolve(dims, value.dims);
  return value;
}

Indices Importer::places_of(const Value& value) const {
  return value.places ? *value.places : walk(backend_.shape(value.signal), value.order);
}

Value Importer::transpose(Value value, const Dims& permutation) const {
  const Indices before = places_of(value);
  const Indices places = gathered(before, transposed_indices(value.dims, permutation));
  value.dims = permuted(value.dims, permutation);
  value.places = std::make_shared<Indices>(places);
  for (const AxisOrder order : all_values<AxisOrder>()) {
    if (places == walk(backend_.shape(value.signal), order))
      std::tie(value.order, value.places) = std::pair{order, nullptr};
  }
  return value;
}

Signal Importer::settle(const Value& value) {
  if (!is_input(value.signal)) return value.signal;
  Scaling& scaling = backend_.info().intakes[value.signal].scaling;
  require(!scaling_is_settled_[value.signal] || scaling == value.scaling, "the input is scaled in two different ways");
  scaling_is_settled_[value.signal] = true;
  scaling = value.scaling;
  return value.signal;
}

Signal Importer::as_picture(const Value& value, AxisOrder order, bool may_reform) {
  const Shape own = backend_.shape(value.signal);
  Node node = node_of(ops::shuffle, {});
  node.shape = picture_shape(value.dims, order);
  if (own == node.shape && walks_in(value, own, order)) return settle(value);
  std::vector<int32_t>& origins = node.edit<Origins>().values;
  origins = gathered(places_of(value), inverse(walk(node.shape, order)));
  if (own == node.shape && std::is_sorted(origins.begin(), origins.end())) return settle(value);
  const std::optional<int> input = backend_.unread_input(value.signal);
  if (may_reform && input && inputs_[*input].is_guess) {
    const Indices declared = gathered(inverse(walk(own, inputs_[*input].order)), origins);
    for (const AxisOrder tried : all_values<AxisOrder>()) {
      if (declared == inverse(walk(node.shape, tried))) throw WrongGuess{*input, {node.shape, tried, false}};
    }
  }
  return backend_.move(std::move(node), {settle(value)});
}

Value Importer::as_tensor(Signal signal, size_t rank, AxisOrder order) const {
  const Shape shape = backend_.shape(signal);
  Dims dims{shape.height, shape.width, shape.channels};
  dims.erase(dims.begin(), dims.end() - std::max<int64_t>(1, static_cast<int64_t>(rank) - 1));
  if (order == AxisOrder::chw) std::rotate(dims.begin(), dims.end() - 1, dims.end());
  if (rank > 1) dims.insert(dims.begin(), 1);
  return {signal, dims, order};
}

AxisOrder Importer::order_with_channels_on(int64_t axis, size_t rank) const {
  const size_t own = axis_in(axis, rank);
  require(own + 1 == rank || (own == 1 && order_ == AxisOrder::chw), "axis {} is not that of the channels", axis);
  return own + 1 == rank ? AxisOrder::hwc : AxisOrder::chw;
}

Constant Importer::per_channel(Value& value, const Constant& constant) {
  const Dims dims = broadcast_dims(value.dims, constant.dims);
  require(count_of(dims) == count_of(value.dims), "a constant of {} is larger than its tensor", text_of(constant.dims));
  value.dims = dims;
  if (constant.values.size() == 1) return constant.reshaped({1});
  const Shape shape = backend_.shape(value.signal);
  const int64_t channels = shape.channels;
  if (!value.places && std::ssize(constant.values) == channels) {
    const auto side = std::find(constant.dims.rbegin(), constant.dims.rend(), channels);
    const int64_t step = side == constant.dims.rend() ? 0 : strides_of(dims).rbegin()[side - constant.dims.rbegin()];
    if (step == (value.order == AxisOrder::chw ? static_cast<int64_t>(shape.pixels()) : 1))
      return constant.reshaped({channels});
  }
  const Indices places = places_of(value);
  Constant spread = constant.broadcast(dims).reshaped({count_of(dims)});
  const std::vector<double> reals = spread.real().values;
  const Indices positions = inverse(places);
  const Indices firsts(positions.begin(), positions.begin() + channels);
  for (size_t i = 0; i < places.size(); ++i) {
    if (reals[i] == reals[firsts[places[i] % channels]]) continue;
    value = {as_picture(reshape(value, {-1}), AxisOrder::hwc, false), dims};
    return spread;
  }
  if (!spread.scales || spread.scales->values.size() + spread.zero_points->values.size() > 2)
    return {{channels}, gathered(reals, firsts)};
  return {{channels}, gathered(spread.values, firsts), spread.format, spread.scales, spread.zero_points};
}

void Importer::name(const Value& value, const std::string& tensor) {
  const Shape shape = backend_.shape(value.signal);
  const bool is_batch = value.dims.size() <= 1 || (value.dims.size() <= 4 && value.dims[0] == 1);
  if (is_batch && !value.places && value.scaling.empty() && picture_shape(value.dims, value.order) == shape)
    backend_.name(value.signal, tensor);
}

void Importer::output(const Value& value) {
  // A detector's head may be split into anchors and fields on the way out, but is decoded as it was computed.
  const bool is_picture = value.dims.size() == 4 && value.dims[0] == 1 && value.places;
  backend_.output(is_picture ? as_picture(value, order_, false) : settle(value));
}

}  // namespace goldvec::importing
