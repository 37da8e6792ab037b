#include "goldvec/tests/support/random_model.hpp"

#include <bit>

#include "goldvec/sim/reference/reference.hpp"

namespace goldvec::testing {
namespace {

void fill_bytes(Random& random, std::span<int8_t> bytes, ByteType type) {
  const int style = random.between(0, 2);
  for (int8_t& byte : bytes) {
    const int value = style == 0 ? random.between(type.lowest(), type.highest())
                      : style == 1
                          ? (random.one_in(2) ? type.lowest() : type.highest()) ^ static_cast<int>(random.one_in(8))
                          : std::clamp(type.zero_point + random.between(-3, 3), type.lowest(), type.highest());
    byte = static_cast<int8_t>(value);
  }
}

void fill_weights(Random& random, Layer& layer, int channels) {
  Weights& weights = layer.weights;
  const ByteType type = random.one_in(5) ? random_type(random) : ByteType{};
  const auto size = [](int count) { return static_cast<size_t>(count); };
  weights.values.resize({size(layer.shape.channels), size(layer.window.y.size), size(layer.window.x.size),
                         size(channels / layer.groups)});
  weights.is_signed = type.is_signed;
  weights.zero_points.assign(layer.shape.channels, type.zero_point);
  weights.scales.assign(layer.shape.channels, 1);
  fill_bytes(random, elements(weights.values), type);
}

OutputStage random_stage(Random& random, const Accumulators& sums, ByteType type) {
  int32_t largest = 1;
  for (const int32_t sum : elements(sums)) largest = std::max(largest, std::abs(sum));
  OutputStage stage;
  stage.type = type;
  stage.rounding = random.one_in(3) ? Rounding::half_up : random.pick(all_values<Rounding>());
  stage.overflow = random.one_in(2) ? Overflow::saturate : random.pick(all_values<Overflow>());
  stage.activation = random.pick(std::array{Activation::linear, Activation::relu, Activation::leaky});
  stage.activation_place = random.one_in(4) ? Place::after : Place::before;
  stage.bias_place = stage.activation_place == Place::after && random.one_in(2) ? Place::after : Place::before;
  stage.negative_shift = stage.activation == Activation::leaky ? random.between(1, 4) : 0;
  const int slope = stage.activation == Activation::relu ? 0 : 1;
  // Few multiplier bits make ties common.
  const int bits = random.pick(std::array{0, 0, 2, 15, 24});
  const int shift =
      std::max(0, static_cast<int>(std::bit_width(static_cast<uint32_t>(largest))) + bits - random.between(7, 10));
  const int spread = random.one_in(4) ? 2 : 0;
  for (size_t c = 0; c < sums.shape(2); ++c) {
    const int reach = stage.bias_place == Place::before ? largest / 4 : 50;
    stage.bias.push_back(random.between(-reach, reach));
    stage.multiplier.push_back(random.between((1 << bits) / 2, 1 << bits));
    stage.negative_multiplier.push_back(slope *
                                        (stage.activation_place == Place::before ? stage.multiplier.back() : 1));
    stage.shift.push_back(shift + random.between(0, spread));
  }
  if (random.one_in(6)) {
    for (int i = 0; i < 256; ++i) stage.table.push_back(static_cast<int8_t>(random.between(0, 255)));
  }
  return stage;
}

Node node_on(const Operator& op, std::vector<int> inputs, Window window = {}) {
  Node node;
  node.op = &op;
  node.inputs = std::move(inputs);
  node.window = window;
  return node;
}

}  // namespace

Tensor random_tensor(Random& random, Shape shape, ByteType type) {
  Tensor tensor = make_tensor(shape);
  fill_bytes(random, elements(tensor), type);
  return tensor;
}

Model start_model(Shape shape, ByteType type) {
  Model model;
  Layer& input = model.layers.emplace_back();
  input.name = "input";
  input.op = &ops::input;
  input.shape = shape;
  input.quantization = {type, std::vector<double>(shape.channels, 1)};
  return model;
}

Shape random_shape(Random& random) {
  // Some span several tiles each way; some have many blocks of channels.
  if (random.one_in(12)) return {random.between(30, 70), random.between(30, 70), random.between(1, 9)};
  if (random.one_in(25)) return {random.between(1, 3), random.between(1025, 1100), random.between(1, 4)};
  if (random.one_in(12)) return {random.between(1, 6), random.between(1, 6), random.between(100, 300)};
  return {random.between(1, 15), random.between(1, 15), random.between(1, 40)};
}

ByteType random_type(Random& random) {
  ByteType type{!random.one_in(4), 0};
  type.zero_point =
      random.pick(std::array{0, type.lowest(), type.highest(), random.between(type.lowest(), type.highest())});
  return type;
}

Window random_window(Random& random, Shape input, bool pooling) {
  const auto axis = [&](int cells) {
    WindowAxis result{random.pick(std::array{1, 1, 2, 3, 3, 4, 5, 9, 13}), random.pick(std::array{1, 1, 1, 2, 2, 3})};
    // A convolution's window may lie wholly in the padding.
    const int most = pooling ? result.size - 1 : result.size;
    result.pad_before = random.between(0, most);
    result.pad_after = std::max(random.between(0, most), result.size - cells - result.pad_before);
    return result;
  };
  if (!pooling && random.one_in(3)) return {{3, 1, 1, 1}, {3, 1, 1, 1}};
  return {axis(input.height), axis(input.width)};
}

void append_layer(Random& random, Model& model, const Node& node, const Tensor& input) {
  const Activations tensors = reference::run(model, input);
  Layer& layer = model.layers.emplace_back();
  static_cast<Node&>(layer) = node;
  layer.name = fmt::format("{:03}_{}", model.size() - 2, node.op->name);
  layer.shape = infer_shape(layer, model.input_shapes(layer));
  ByteType type = model.input_types(layer)[0];
  if (layer.op->accumulates()) {
    if (layer.is(ops::conv)) fill_weights(random, layer, model.input_shapes(layer)[0].channels);
    for (int i = 0; layer.is(ops::add) && i < 2 * layer.shape.channels; ++i)
      layer.input_multipliers.push_back(random.between(0, 1 << 20));
    type = random_type(random);
    layer.stage = random_stage(random, reference::accumulate(model, model.size() - 1, inputs_of(layer, tensors)), type);
  }
  layer.quantization = {type, std::vector<double>(layer.shape.channels, 1)};
  validate(model);
}

Node conv_node(const Model& model, int filters, Window window, int groups) {
  Node node = node_on(ops::conv, {model.size() - 1}, window);
  node.shape.channels = filters;
  node.groups = groups;
  return node;
}

RandomCase random_window_layer(uint64_t seed) {
  Random random(seed);
  const Shape shape = random_shape(random);
  const ByteType type = random_type(random);
  RandomCase made{start_model(shape, type), random_tensor(random, shape, type)};
  const bool pooling = random.one_in(5);
  const Window window = random_window(random, shape, pooling);
  int groups = random.one_in(2) ? 1 : random.one_in(2) ? shape.channels : random.between(1, shape.channels);
  while (shape.channels % groups != 0) --groups;
  const int filters = groups * (groups == 1        ? random.between(1, 70)
                                : random.one_in(2) ? 1
                                                   : random.between(1, std::max(2, 70 / groups)));
  append_layer(random, made.model,
               pooling ? node_on(ops::maxpool, {0}, window) : conv_node(made.model, filters, window, groups),
               made.input);
  return made;
}

RandomCase random_network(uint64_t seed) {
  Random random(seed);
  const Shape shape{4 * random.between(1, 8), 4 * random.between(1, 8), random.between(1, 20)};
  const ByteType type = random_type(random);
  RandomCase made{start_model(shape, type), random_tensor(random, shape, type)};
  const auto append = [&](const Node& node) {
    append_layer(random, made.model, node, made.input);
    return made.model.size() - 1;
  };
  const int channels = 4 * random.between(1, 10);
  const Window same{{3, 1, 1, 1}, {3, 1, 1, 1}};
  const Window by_two{{.stride = 2}, {.stride = 2}};
  const int first = append(conv_node(made.model, channels, same));
  const int pooled = append(node_on(ops::maxpool, {first}, {{2, 2, 0, 1}, {2, 2, 0, 1}}));
  append(conv_node(made.model, channels, same, random.one_in(2) ? channels : 1));
  const int copy = append(node_on(ops::route, {made.model.size() - 1}));
  const int sum = append(node_on(ops::add, {copy, pooled}));
  const int moved = append(node_on(ops::upsample, {append(node_on(ops::reorg, {sum}, by_two))}, by_two));
  Node joined = node_on(ops::route, {moved, sum});
  joined.groups = 2;
  joined.group = random.between(0, 1);
  append(joined);
  append(conv_node(made.model, random.between(1, 40), {}));
  append(node_on(ops::avgpool, {sum}, random_window(random, made.model.layers[sum].shape, true)));
  // Sometimes a late reader keeps the first layer alive, and so forbids fusing its pool.
  if (random.one_in(3)) append(node_on(ops::route, {first}));
  return made;
}

}  // namespace goldvec::testing
