#include "goldvec/tests/support/random_model.hpp"

#include <bit>

#include "goldvec/golden/check/observed.hpp"
#include "goldvec/sim/reference/reference.hpp"

namespace goldvec::testing {
namespace {

void fill_values(Random& random, IntegerArray& values, const NumberFormat& format) {
  const int style = random.between(0, 2);
  const int64_t lowest = format.lowest();
  const int64_t highest = format.highest();
  const auto draw = [&] {
    if (style == 0) return random.between(lowest, highest);
    if (style == 2) return std::clamp(format.zero_point + random.between(-3, 3), lowest, highest);
    const int64_t end = random.one_in(2) ? lowest : highest;
    return format.wrapped(end ^ static_cast<int>(random.one_in(8)));
  };
  for (size_t i = 0; i < values.size(); ++i) values.set(i, draw());
}

void fill_weights(Random& random, Layer& layer, int channels, int bits) {
  auto& weights = layer.edit<Weights>();
  const NumberFormat format = random.one_in(5) ? random_format(random, bits) : NumberFormat{bits};
  weights.bits = bits;
  weights.is_signed = format.is_signed;
  weights.resize({layer.shape.channels, layer.window.y.size, layer.window.x.size, channels / layer.groups});
  weights.zero_points.assign(layer.shape.channels, static_cast<int32_t>(format.zero_point));
  weights.scales.assign(layer.shape.channels, 1);
  fill_values(random, weights.values, format);
}

StandardStage random_stage(Random& random, const Tensor& sums, const NumberFormat& format) {
  const int64_t largest = std::max<int64_t>(1, sums.range().magnitude());
  StandardStage stage;
  stage.format = format;
  stage.rounding = random.one_in(3) ? Rounding::half_up : random.pick(all_values<Rounding>());
  stage.overflow = random.one_in(2) ? Overflow::saturate : random.pick(all_values<Overflow>());
  stage.activation = random.pick(std::array{Activation::linear, Activation::relu, Activation::leaky});
  stage.activation_place = random.one_in(4) ? Place::after : Place::before;
  stage.bias_place = stage.activation_place == Place::after && random.one_in(2) ? Place::after : Place::before;
  stage.negative_shift = stage.activation == Activation::leaky ? random.between(1, 4) : 0;
  const int slope = stage.activation == Activation::relu ? 0 : 1;
  // Few multiplier bits make ties common.
  const int bits = random.pick(std::array{0, 0, 2, 15, 24});
  const auto sum_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(largest)));
  const int shift = std::clamp(sum_bits + bits - format.bits - random.between(-1, 2), 0, 56);
  const int spread = random.one_in(4) ? 2 : 0;
  for (int c = 0; c < sums.shape().channels; ++c) {
    const int64_t reach = stage.bias_place == Place::before ? largest / 4 : 50;
    stage.bias.push_back(random.between(-reach, reach));
    stage.multiplier.push_back(random.between((1 << bits) / 2, 1 << bits));
    stage.negative_multiplier.push_back(slope *
                                        (stage.activation_place == Place::before ? stage.multiplier.back() : 1));
    stage.shift.push_back(shift + random.between(0, spread));
  }
  if (random.one_in(6) && format.bits == 8) {
    stage.table.resize(256, format.storage());
    for (size_t i = 0; i < stage.table.size(); ++i) stage.table.set(i, random.between(0, 255));
  }
  return stage;
}

Accumulator random_accumulator(Random& random, int product_bits) {
  return {.bits = random.one_in(2) ? 0 : std::clamp(product_bits + random.between(-2, 6), 2, 62),
          .overflow = random.pick(all_values<Overflow>()),
          .product_shift = random.one_in(2) ? 0 : random.between(1, product_bits / 2 + 1),
          .product_rounding = random.one_in(2) ? Rounding::floor : random.pick(all_values<Rounding>()),
          .starts_at_bias = random.one_in(2),
          .order = random.pick(all_values<AxisOrder>())};
}

struct Widths {
  int weights = 8;
  int output = 8;
  Accumulator accumulator{};
};

void append_with_widths(Random& random, Model& model, const Node& node, const Tensor& input, const Widths& widths) {
  const Activations tensors = reference::run(model, list_of(input));
  Layer& layer = model.layers.emplace_back(Layer{node});
  layer.name = fmt::format("{:03}_{}", model.size() - 2, node.op->name);
  layer.shape = infer_shape(layer, model.input_shapes(layer));
  NumberFormat format = model.input_formats(layer)[0];
  if (layer.op->accumulates()) {
    if (layer.is(ops::conv)) fill_weights(random, layer, model.input_shapes(layer)[0].channels, widths.weights);
    for (int i = 0; layer.is(ops::add) && i < 2 * layer.shape.channels; ++i)
      layer.edit<InputMultipliers>().values.push_back(random.between(0, 1 << 20));
    layer.accumulator = widths.accumulator;
    format = random_format(random, widths.output);
    const Tensor sums = reference::accumulate(model, model.size() - 1, inputs_of(layer, tensors));
    layer.stage = random_stage(random, sums, format).steps();
  }
  layer.quantization = {format, std::vector<double>(layer.shape.channels, 1)};
  model.outputs = model.usual_outputs();
  validate(model);
}

Node random_conv(Random& random, const Model& model, const Window& window) {
  const int channels = model.layers.back().shape.channels;
  int groups = random.one_in(2) ? 1 : random.one_in(2) ? channels : random.between(1, channels);
  while (channels % groups != 0) --groups;
  if (groups == 1) return conv_node(model, random.between(1, 70), window);
  return conv_node(model, groups * (random.one_in(2) ? 1 : random.between(1, std::max(2, 70 / groups))), window,
                   groups);
}

Node node_on(const Operator& op, std::vector<int> inputs, Window window = {}) {
  Node node;
  node.op = &op;
  node.inputs = std::move(inputs);
  node.window = window;
  return node;
}

}  // namespace

Tensor random_tensor(Random& random, Shape shape, const NumberFormat& format) {
  Tensor tensor(shape, format.storage());
  fill_values(random, tensor, format);
  return tensor;
}

Tensor unlike(const Tensor& tensor) { return complement(tensor, NumberFormat::of(tensor.storage())); }

Model start_model(Shape shape, const NumberFormat& format) {
  Model model;
  Layer& input = model.layers.emplace_back();
  input.name = "input";
  input.op = &ops::input;
  input.shape = shape;
  input.quantization = {format, std::vector<double>(shape.channels, 1)};
  return model;
}

Shape random_shape(Random& random) {
  // Some span several tiles each way; some have many blocks of channels.
  if (random.one_in(12)) return {random.between(30, 70), random.between(30, 70), random.between(1, 9)};
  if (random.one_in(25)) return {random.between(1, 3), random.between(1025, 1100), random.between(1, 4)};
  if (random.one_in(12)) return {random.between(1, 6), random.between(1, 6), random.between(100, 300)};
  return {random.between(1, 15), random.between(1, 15), random.between(1, 40)};
}

NumberFormat random_format(Random& random, int bits) {
  NumberFormat format{bits, !random.one_in(4)};
  const auto [lowest, highest] = format.range();
  format.zero_point = random.pick(std::array{int64_t{0}, lowest, highest, random.between(lowest, highest)});
  return format;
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
  append_with_widths(random, model, node, input, {});
}

void set_filters(Layer& layer, std::span<const int> values) {
  auto& weights = layer.edit<Weights>();
  weights.is_signed = true;
  weights.resize(weights.sides);
  weights.zero_points.assign(values.size(), 0);
  for (size_t i = 0; i < weights.values.size(); ++i) weights.values.set(i, values[i / weights.filter_size()]);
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
  const NumberFormat format = random_format(random);
  RandomCase made{start_model(shape, format), random_tensor(random, shape, format)};
  const bool pooling = random.one_in(5);
  const Window window = random_window(random, shape, pooling);
  append_layer(random, made.model,
               pooling ? node_on(ops::maxpool, {0}, window) : random_conv(random, made.model, window), made.input);
  return made;
}

RandomCase random_layer_of_any_width(uint64_t seed) {
  Random random(seed);
  const auto width = [&](int most) {
    return random.one_in(2) ? random.pick(std::array{4, 8, 16}) : random.between(1, most);
  };
  const Shape shape = random_shape(random);
  const NumberFormat format = random_format(random, width(26));
  RandomCase made{start_model(shape, format), random_tensor(random, shape, format)};
  Widths widths{width(20), width(48)};
  // A narrow accumulator adds one product at a time, which is slow.
  if (shape.size() < 2000 && random.one_in(2))
    widths.accumulator = random_accumulator(random, format.bits + widths.weights);
  append_with_widths(random, made.model, random_conv(random, made.model, random_window(random, shape, false)),
                     made.input, widths);
  return made;
}

RandomCase random_network(uint64_t seed) {
  Random random(seed);
  const Shape shape{4 * random.between(1, 8), 4 * random.between(1, 8), random.between(1, 20)};
  const NumberFormat format = random_format(random);
  RandomCase made{start_model(shape, format), random_tensor(random, shape, format)};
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
