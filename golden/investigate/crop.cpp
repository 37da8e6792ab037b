#include "goldvec/golden/investigate/crop.hpp"

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

template <class T>
std::vector<T> slice(const std::vector<T>& values, Extent extent, size_t offset = 0) {
  if (values.empty()) return {};
  const T* first = &values[offset + extent.first];
  return {first, first + extent.count};
}

Layer cut_parameters(const Layer& whole, const Crop& crop) {
  Layer layer{static_cast<const Node&>(whole),
              whole.quantization,
              {},
              slice(whole.input_multipliers, crop.channels),
              whole.stage,
              whole.table,
              whole.constants};
  if (whole.inputs.size() == 1 && whole.table.size() > 256)
    layer.table = slice(whole.table, {256 * crop.channels.first, 256 * crop.channels.count});
  layer.shape.channels = crop.channels.count;
  for (const int32_t multiplier : slice(whole.input_multipliers, crop.channels, whole.shape.channels))
    layer.input_multipliers.push_back(multiplier);
  layer.quantization.scales = slice(whole.quantization.scales, crop.channels);
  for (auto* values : {&layer.stage.bias, &layer.stage.multiplier, &layer.stage.negative_multiplier, &layer.stage.shift,
                       &layer.stage.bias_fraction})
    *values = slice(*values, crop.channels);
  if (!whole.is(ops::conv)) return layer;
  const Weights& weights = whole.weights;
  layer.groups = whole.groups == 1 ? 1 : crop.channels.count / channel_unit(whole);
  layer.weights = {
      {}, weights.is_signed, slice(weights.zero_points, crop.channels), slice(weights.scales, crop.channels)};
  layer.weights.values.resize({static_cast<size_t>(crop.channels.count), weights.values.shape(1),
                               weights.values.shape(2), static_cast<size_t>(crop.depth.count)});
  int8_t* next = layer.weights.values.data();
  for_each_position({crop.channels.count, whole.window.y.size, whole.window.x.size}, [&](Position at) {
    next = std::copy_n(&weights.values(crop.channels.first + at.y, at.x, at.channel, crop.depth.first),
                       crop.depth.count, next);
  });
  return layer;
}

Extent input_channels(const Layer& layer, Shape input, const Crop& crop) {
  const int unit = channel_unit(layer);
  if (unit == 0) return {0, input.channels};
  if (!layer.is(ops::conv)) return crop.channels;
  return layer.groups == 1
             ? crop.depth
             : Extent{crop.channels.first / unit * crop.depth.count, crop.channels.count / unit * crop.depth.count};
}

/// A model has one input, so a layer's further inputs get stand-ins of the right shape and type, which are never run.
void make_stand_in(const Layer& first, Layer& layer) {
  const size_t channels = layer.shape.channels;
  layer.op = &ops::conv;
  layer.inputs = {0};
  layer.weights = {xt::xtensor<int8_t, 4>({channels, 1, 1, static_cast<size_t>(first.shape.channels)}, 0), true,
                   std::vector<int32_t>(channels), std::vector<double>(channels, 1)};
  layer.stage.bias = layer.stage.multiplier = layer.stage.negative_multiplier = layer.stage.shift =
      layer.weights.zero_points;
  layer.stage.type = static_cast<const ByteType&>(layer.quantization);
}

}  // namespace

Crop Crop::whole(const Model& model, const Layer& layer) {
  const Shape input = model.input_shapes(layer)[0];
  return {{0, input.height},
          {0, input.width},
          {0, layer.shape.channels},
          {0, layer.is(ops::conv) ? layer.weights.group_channels() : 0}};
}

int channel_unit(const Layer& layer) {
  for (const Operator* mixing : {&ops::route, &ops::reorg, &ops::shuffle, &ops::softmax, &ops::softmax_float32}) {
    if (layer.is(*mixing)) return 0;
  }
  return layer.is(ops::conv) && layer.groups > 1 ? layer.shape.channels / layer.groups : 1;
}

Excerpt cut(const Model& model, const Layer& layer, const Case& item, const Crop& crop) {
  Excerpt part;
  part.model.name = fmt::format("{} {}", model.name, layer.name);
  part.model.weights_source = model.weights_source;
  part.model.arithmetic = model.arithmetic;
  part.model.calibration = model.calibration;
  Layer small = cut_parameters(layer, crop);
  for (int& source : small.inputs) {
    const Layer& producer = model.layers[source];
    const Extent channels = input_channels(layer, producer.shape, crop);
    Layer input;
    input.name = part.model.size() == 0 ? "input" : fmt::format("input{}", part.model.size() + 1);
    input.op = &ops::input;
    input.shape = {crop.rows.count, crop.columns.count, channels.count};
    input.quantization = {producer.quantization, slice(producer.quantization.scales, channels)};
    if (part.model.size() > 0) make_stand_in(part.model.input(), input);
    Tensor& tensor = part.item.tensors.emplace_back(make_tensor(input.shape));
    for_each_position({input.shape.height, input.shape.width, 1}, [&](Position at) {
      std::copy_n(&item.tensors[source](crop.rows.first + at.y, crop.columns.first + at.x, channels.first),
                  channels.count, &tensor(at.y, at.x, 0));
    });
    source = part.model.size();
    part.model.layers.push_back(std::move(input));
  }
  small.shape = infer_shape(small, part.model.input_shapes(small));
  part.model.layers.push_back(std::move(small));
  validate(part.model);
  part.item.name = item.name;
  part.item.source = item.source;
  if (layer.inputs.size() > 1) part.item.only_layer = part.model.size() - 1;
  part.item.tensors.push_back(engine::run_layer(part.model, part.layer(), part.inputs()));
  return part;
}

}  // namespace goldvec
