#include "goldvec/golden/investigate/crop.hpp"

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/graph/builder.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

template <class T>
std::vector<T> slice(const std::vector<T>& values, Extent extent, size_t offset = 0) {
  if (values.empty()) return {};
  const T* first = &values[offset + extent.first];
  return {first, first + extent.count};
}

/// Some of the rows of `length` values.
IntegerArray slice(const IntegerArray& values, Extent rows, size_t length) {
  IntegerArray part(rows.count * length, values.storage());
  std::copy_n(values.address(rows.first * length), part.bytes().size(), part.data());
  return part;
}

/// Every list of a step has an entry or a row for each channel, but for a table.
void cut_step(steps::Step& step, Extent channels) {
  for (const Field& field : step_fields(step)) {
    if (const auto* list = std::get_if<std::vector<int32_t>*>(&field.target)) **list = slice(**list, channels);
    if (const auto* list = std::get_if<std::vector<int64_t>*>(&field.target)) **list = slice(**list, channels);
    const auto* rows = std::get_if<ArrayField>(&field.target);
    if (rows == nullptr || rows->sides.empty()) continue;
    *rows->values = slice(*rows->values, channels, rows->sides[1]);
    rows->sides[0] = channels.count;
  }
}

Weights cut_weights(const Weights& whole, const Crop& crop) {
  Weights part{
      {}, {}, whole.bits, whole.is_signed, slice(whole.zero_points, crop.channels), slice(whole.scales, crop.channels)};
  part.resize({crop.channels.count, whole.sides[1], whole.sides[2], crop.depth.count});
  int8_t* next = part.values.data();
  for_each_position({crop.channels.count, whole.sides[1], whole.sides[2]}, [&](Position at) {
    const size_t first = whole.index(crop.channels.first + at.y, at.x, at.channel, crop.depth.first);
    next = std::copy(whole.values.address(first), whole.values.address(first + crop.depth.count), next);
  });
  return part;
}

Layer cut_parameters(const Model& model, const Layer& whole, const Crop& crop) {
  Layer layer = whole;
  layer.shape.channels = crop.channels.count;
  layer.quantization.scales = slice(whole.quantization.scales, crop.channels);
  for (steps::Step& step : layer.stage.steps) cut_step(step, crop.channels);
  if (whole.is(ops::conv)) {
    layer.groups = whole.groups == 1 ? 1 : crop.channels.count / channel_unit(whole);
    layer.parameters = cut_weights(weights_of(whole), crop);
  } else if (whole.is(ops::add)) {
    const std::vector<int32_t>& both = whole.get<InputMultipliers>().values;
    std::vector<int32_t>& kept = layer.edit<InputMultipliers>().values = slice(both, crop.channels);
    for (const int32_t multiplier : slice(both, crop.channels, whole.shape.channels)) kept.push_back(multiplier);
  } else if (whole.is(ops::lookup) && whole.inputs.size() == 1) {
    IntegerArray& table = layer.edit<LookupTable>().entries;
    const size_t length = LookupTable::row_length(model.input_formats(whole)[0]);
    if (table.size() > length && !is_tied_to_its_shape(whole)) table = slice(table, crop.channels, length);
  }
  return layer;
}

Extent input_channels(const Layer& layer, Shape input, const Crop& crop) {
  const int unit = channel_unit(layer);
  if (unit == 0 || (input.channels == 1 && !layer.is(ops::conv))) return {0, input.channels};
  if (!layer.is(ops::conv)) return crop.channels;
  return layer.groups == 1
             ? crop.depth
             : Extent{crop.channels.first / unit * crop.depth.count, crop.channels.count / unit * crop.depth.count};
}

}  // namespace

Crop Crop::whole(const Model& model, const Layer& layer) {
  const Shape input = model.input_shapes(layer)[0];
  return {{0, input.height},
          {0, input.width},
          {0, layer.shape.channels},
          {0, layer.is(ops::conv) ? weights_of(layer).group_channels() : 0}};
}

int channel_unit(const Layer& layer) {
  const ChannelPadding added = ChannelPadding::of(layer);
  if (layer.is(ops::route) || reads_whole_pixels(layer) || is_tied_to_its_shape(layer) ||
      added.before + added.after > 0)
    return 0;
  return layer.is(ops::conv) && layer.groups > 1 ? layer.shape.channels / layer.groups : 1;
}

Excerpt cut(const Model& model, const Layer& layer, const Case& item, const Crop& crop) {
  Excerpt part;
  part.model.name = fmt::format("{} {}", model.name, layer.name);
  part.model.weights_source = model.weights_source;
  part.model.arithmetic = model.arithmetic;
  part.model.calibration = model.calibration;
  Layer small = cut_parameters(model, layer, crop);
  for (int& source : small.inputs) {
    const Layer& producer = model.layers[source];
    const Extent channels = input_channels(layer, producer.shape, crop);
    const std::string name = part.model.size() == 0 ? "input" : fmt::format("input{}", part.model.size() + 1);
    // A side that is repeated stays whole, and so does each input of a layer that cannot be cut.
    const auto kept = [&](Extent wanted, int length) {
      return length == 1 || is_tied_to_its_shape(layer) ? Extent{0, length} : wanted;
    };
    const Extent rows = kept(crop.rows, producer.shape.height);
    const Extent columns = kept(crop.columns, producer.shape.width);
    Layer input{input_node(name, {rows.count, columns.count, channels.count}),
                {producer.quantization, slice(producer.quantization.scales, channels)}};
    const Tensor& whole = item.tensors[source];
    Tensor& tensor = part.item.tensors.emplace_back(input.shape, input.storage());
    for_each_position({input.shape.height, input.shape.width, 1}, [&](Position at) {
      const size_t first = whole.shape().index({rows.first + at.y, columns.first + at.x, channels.first});
      std::copy(whole.address(first), whole.address(first + channels.count), tensor.address(input.shape.index(at)));
    });
    source = append_input(part.model, std::move(input));
  }
  place_node(part.model, small);
  append_placed(part.model, std::move(small));
  validate(part.model);
  part.item.name = item.name;
  part.item.source = item.source;
  part.item.tensors.push_back(engine::run_layer(part.model, part.layer(), part.inputs()));
  return part;
}

}  // namespace goldvec
