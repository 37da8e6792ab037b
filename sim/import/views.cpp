// The part of Importer that relates a tensor's axes to a signal's rows, columns and channels.

#include <numeric>

#include "goldvec/sim/import/draft.hpp"
#include "goldvec/sim/import/importer.hpp"

namespace goldvec::importing {
namespace {

/// The index of each element, when they are walked in `order`.
Indices walk(Shape shape, AxisOrder order) {
  require_modest(static_cast<int64_t>(shape.size()), "a tensor that is rearranged");
  return transposed_indices({shape.height, shape.width, shape.channels},
                            order == AxisOrder::chw ? Dims{2, 0, 1} : Dims{0, 1, 2});
}

/// The reverse: when each element's turn comes in such a walk.
Indices turns(Shape shape, AxisOrder order) {
  if (order == AxisOrder::hwc) return walk(shape, order);
  return transposed_indices({shape.channels, shape.height, shape.width}, {1, 2, 0});
}

/// The permutation that takes the channels of a picture from the place that `order` gives them to the other.
Dims channel_move(AxisOrder order, size_t rank) {
  Dims axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (rank > 2) std::rotate(axes.begin() + 1, order == AxisOrder::chw ? axes.begin() + 2 : axes.end() - 1, axes.end());
  return axes;
}

/// The plainest layer that copies these elements of `source` to a tensor of `shape`.
Node copying_node(Shape source, Shape shape, Indices origins) {
  constexpr size_t kLongestList = 1 << 18;
  const bool keeps_all = shape.size() == source.size();
  const std::optional<Strides> loops =
      keeps_all && origins.size() <= kLongestList ? std::nullopt : Strides::match(origins);
  Node node = node_of(loops ? ops::strided : ops::shuffle, {});
  node.shape = shape;
  if (!loops) {
    node.parameters = Origins{std::move(origins)};
    return node;
  }
  const bool takes_channels = shape.height == source.height && shape.width == source.width && !keeps_all &&
                              source.channels % shape.channels == 0 && loops->first % shape.channels == 0;
  if (takes_channels && origins == strided_indices({static_cast<int64_t>(shape.pixels()), shape.channels},
                                                   {source.channels, 1}, loops->first)) {
    node.op = &ops::route;
    node.groups = source.channels / shape.channels;
    node.group = loops->first / shape.channels;
    return node;
  }
  node.parameters = *loops;
  node.name = shape.size() < source.size() ? "slice"
              : !keeps_all                 ? "repeat"
              : loops->steps == Indices{1} ? "reshape"
                                           : "transpose";
  return node;
}

}  // namespace

Shape picture_shape(const Dims& dims, AxisOrder order) {
  count_of(dims);
  std::vector<int> sides(dims.begin() + (dims.size() > 1 && dims[0] == 1 ? 1 : 0), dims.end());
  if (order == AxisOrder::chw && !sides.empty()) std::rotate(sides.begin(), sides.begin() + 1, sides.end());
  sides.insert(sides.begin(), 2, 1);
  if (dims.empty()) return {1, 1, 1};
  return {std::reduce(sides.begin(), sides.end() - 2, 1, std::multiplies{}), sides.rbegin()[1], sides.back()};
}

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
  value.tensor.clear();
  return value;
}

Indices Importer::places_of(const Value& value) const {
  return value.places ? *value.places : walk(backend_.shape(value.signal), value.order);
}

bool Importer::is_picture(const Value& value, AxisOrder order) const {
  const Shape own = backend_.shape(value.signal);
  return own == picture_shape(value.dims, order) && value.walks_in(own, order);
}

AxisOrder Importer::handiest_order(const Value& value) const {
  return is_picture(value, order_) || !is_picture(value, value.order) ? order_ : value.order;
}

Value Importer::transpose(Value value, const Dims& permutation) const {
  const Dims dims = permuted(value.dims, permutation);
  // Exporters move the channels around nearly every layer, so that case lists no places.
  if (dims.size() > 2 && dims[0] == 1 && is_picture(value, value.order) &&
      permutation == channel_move(value.order, dims.size())) {
    value.order = value.order == AxisOrder::hwc ? AxisOrder::chw : AxisOrder::hwc;
    value.dims = dims;
    value.tensor.clear();
    return value;
  }
  Value result = pick(value, transposed_indices(value.dims, permutation), dims);
  result.is_part = result.places && value.is_part;
  return result;
}

Value Importer::pick(Value value, const Indices& indices, const Dims& dims) const {
  require(!indices.empty(), "its result is empty");
  const Shape shape = backend_.shape(value.signal);
  value.places =
      std::make_shared<Indices>(value.places ? gathered(*value.places, indices) : gathered(places_of(value), indices));
  value.dims = dims;
  value.is_part = true;
  value.tensor.clear();
  for (const AxisOrder order : all_values<AxisOrder>()) {
    if (indices.size() != shape.size() || *value.places != walk(shape, order)) continue;
    return {value.signal, dims, order, nullptr, false, value.preparation};
  }
  return value;
}

Value Importer::expanded(const Value& value, const Dims& dims) const {
  if (count_of(dims) == count_of(value.dims)) return value.dims == dims ? value : reshape(value, dims);
  require_modest(count_of(dims), "a tensor that is broadcast");
  return pick(value, broadcast_indices(value.dims, dims), dims);
}

Signal Importer::as_picture(const Value& value, AxisOrder order, bool may_reform) {
  if (is_picture(value, order)) return settle(value);
  const auto [first_made, last_made] = made_views_.equal_range(value.signal);
  for (auto entry = first_made; entry != last_made && value.preparation.is_empty(); ++entry) {
    const auto& [view, made_order, signal] = entry->second;
    if (view.places == value.places && view.dims == value.dims && view.order == value.order && made_order == order)
      return signal;
  }
  const Shape own = backend_.shape(value.signal);
  const Shape shape = picture_shape(value.dims, order);
  Indices origins = gathered(places_of(value), turns(shape, order));
  if (own == shape && origins == walk(own, AxisOrder::hwc)) return settle(value);
  const std::optional<int> input = backend_.unread_input(value.signal);
  if (may_reform && input && inputs_[*input].is_guess && shape.size() == own.size()) {
    const Indices declared = gathered(turns(own, inputs_[*input].order), origins);
    for (const AxisOrder tried : all_values<AxisOrder>()) {
      if (declared == turns(shape, tried)) throw WrongGuess{*input, {shape, tried, false}};
    }
  }
  const Signal signal = backend_.move(copying_node(own, shape, std::move(origins)), {settle(value)});
  if (!value.tensor.empty()) backend_.name(signal, value.tensor);
  if (value.preparation.is_empty()) made_views_.emplace(value.signal, MadeView{value, order, signal});
  return signal;
}

Signal Importer::as_windowed(const Value& value, AxisOrder order) {
  require((value.dims.size() == 3 || value.dims.size() == 4) && value.dims[0] == 1,
          "a tensor of {} is no picture in a batch of 1", text_of(value.dims));
  return as_picture(value, order);
}

Value Importer::as_tensor(Signal signal, size_t rank, AxisOrder order) const {
  const Shape shape = backend_.shape(signal);
  Dims dims{shape.height, shape.width, shape.channels};
  dims.erase(dims.begin(), dims.end() - static_cast<int64_t>(rank - 1));
  if (order == AxisOrder::chw) std::rotate(dims.begin(), dims.end() - 1, dims.end());
  dims.insert(dims.begin(), 1);
  return {signal, dims, order};
}

Value Importer::whole(Value value) {
  if (!value.is_part) return value;
  return {as_picture(value, order_, false), value.dims, order_};
}

Constant Importer::per_channel(Value& value, const Constant& constant, bool allows_elements) {
  const Dims dims = broadcast_dims(value.dims, constant.dims);
  value = whole(expanded(value, dims));
  if (constant.values.size() == 1) return constant.reshaped({1});
  const Shape shape = backend_.shape(value.signal);
  const int64_t channels = shape.channels;
  if (!value.places && std::ssize(constant.values) == channels) {
    const auto side = std::find(constant.dims.rbegin(), constant.dims.rend(), channels);
    const int64_t step = side == constant.dims.rend() ? 0 : strides_of(dims).rbegin()[side - constant.dims.rbegin()];
    if (step == (value.order == AxisOrder::chw ? static_cast<int64_t>(shape.pixels()) : 1))
      return constant.reshaped({channels});
  }
  // Each element of the signal meets one of the constant's, unless the view leaves it out.
  const Indices places = places_of(value);
  const Indices met = broadcast_indices(constant.dims, dims);
  const std::vector<double> reals = constant.real().values;
  Indices of_channel(channels);
  Indices of_element(shape.size());
  for (size_t i = 0; i < places.size(); ++i) of_channel[places[i] % channels] = of_element[places[i]] = met[i];
  bool goes_by_channel = true;
  for (size_t i = 0; i < places.size() && goes_by_channel; ++i)
    goes_by_channel = reals[met[i]] == reals[of_channel[places[i] % channels]];
  if (goes_by_channel) return constant.picked(of_channel, {channels});
  if (allows_elements && backend_.takes_element_constants(value.signal))
    return constant.picked(of_element, {std::ssize(of_element)});
  value = {as_picture(reshape(value, {-1}), AxisOrder::hwc, false), dims};
  return constant.picked(met, {std::ssize(met)});
}

void Importer::name(Value& value, const std::string& tensor) {
  value.tensor = tensor;
  if (value.preparation.is_empty() && is_picture(value, value.order)) backend_.name(value.signal, tensor);
}

void Importer::output(const Value& value) { backend_.output(as_picture(value, handiest_order(value), false)); }

}  // namespace goldvec::importing
