#include "goldvec/sim/import/float_backend.hpp"

namespace goldvec::importing {
namespace {

bool only_activates(const FloatLayer& layer) {
  const auto all_are = [](const auto& values, float wanted) {
    return std::all_of(values.begin(), values.end(), [&](float value) { return value == wanted; });
  };
  return layer.name == kScaleLayer && all_are(layer.weights, 1) && all_are(layer.bias, 0);
}

/// Moves a scale layer's work into the layer before it.
bool absorb_scale(FloatLayer& layer, const FloatLayer& next) {
  if (next.name != kScaleLayer || layer.activation != Activation::linear) return false;
  if (!layer.is(ops::conv) && !(layer.op->accumulates() && only_activates(next))) return false;
  const size_t filter_size = layer.weights.size() / next.bias.size();
  for (size_t c = 0; c < layer.bias.size(); ++c) {
    const float gain = next.weights.flat(c);
    for (float& weight : elements(layer.weights).subspan(c * filter_size, filter_size)) weight *= gain;
    layer.bias[c] = layer.bias[c] * gain + next.bias[c];
  }
  layer.activation = next.activation;
  layer.leaky_slope = next.leaky_slope;
  return true;
}

/// Replaces a scale layer by the convolution after it. Padding would not get the scale's offset.
bool absorb_convolution(FloatLayer& layer, FloatLayer& next) {
  if (layer.name != kScaleLayer || layer.activation != Activation::linear || !next.is(ops::conv) || next.groups > 1 ||
      next.window.is_padded())
    return false;
  const size_t filter_size = next.weights.size() / next.bias.size();
  for (size_t i = 0; i < next.weights.size(); ++i) {
    next.bias[i / filter_size] += next.weights.flat(i) * layer.bias[i % layer.bias.size()];
    next.weights.flat(i) *= layer.weights.flat(i % layer.bias.size());
  }
  const std::vector<int> inputs = layer.inputs;
  layer = next;
  layer.inputs = inputs;
  return true;
}

bool works_by_element(const FloatLayer& layer) { return layer.name == kScaleLayer || layer.is(ops::lookup); }

/// The last layer of which both are functions element by element, if there is one.
std::optional<int> common_source(const Network& network, int first, int second) {
  while (first != second) {
    int& later = first > second ? first : second;
    if (!works_by_element(network.layers[later])) return std::nullopt;
    later = network.layers[later].inputs[0];
  }
  return first;
}

/// A layer's values as a function of those of `source`.
FloatCurve curve_from(const Network& network, int source, int index) {
  if (index == source) return [](float value, int) { return value; };
  const FloatLayer& layer = network.layers[index];
  const FloatCurve earlier = curve_from(network, source, layer.inputs[0]);
  if (layer.is(ops::lookup))
    return [=, own = layer.get<FloatCurve>()](float value, int c) { return own(earlier(value, c), c); };
  return [=](float value, int c) {
    return static_cast<float>(
        activate(layer.activation, layer.leaky_slope, layer.weights.flat(c) * earlier(value, c) + layer.bias[c]));
  };
}

/// The factor by which the curve is that activation in every channel, if it is.
std::optional<float> factor_to_match(const FloatCurve& curve, int channels, Activation activation, float slope) {
  constexpr float kLarge = 64;
  const float factor = curve(kLarge, 0) / static_cast<float>(activate(activation, slope, kLarge));
  for (int c = 0; c < channels; ++c) {
    for (const float x : {-1e6F, -40.0F, -5.0F, -2.9F, -1.0F, -0.3F, 0.0F, 0.2F, 1.0F, 2.9F, 5.0F, 40.0F, 1e6F}) {
      const double wanted = factor * activate(activation, slope, x);
      if (!(std::abs(curve(x, c) - wanted) <= 1e-5 * (std::abs(wanted) + std::abs(factor) / 10))) return std::nullopt;
    }
  }
  return factor;
}

}  // namespace

Signal FloatBackend::convolve(Signal input, const Window& window, int groups, const Filters& filters,
                              const Constant* bias) {
  Node node = node_of(ops::conv, {input}, window);
  node.groups = groups;
  node.shape.channels = static_cast<int>(filters.count());
  FloatLayer layer = draft_.start(node);
  layer.weights = filters.values;
  for (size_t i = 0; !filters.scales.empty() && i < layer.weights.size(); ++i) {
    const size_t filter = i / filters.filter_size();
    layer.weights.flat(i) =
        (layer.weights.flat(i) - static_cast<float>(filters.zero_points[filter])) * filters.scales[filter];
  }
  const Constant biases = (bias != nullptr ? bias->real() : Constant::scalar(0)).broadcast({node.shape.channels});
  layer.bias.assign(biases.values.begin(), biases.values.end());
  return append(std::move(layer));
}

Signal FloatBackend::move(Node node, const std::vector<Signal>& inputs) {
  node.inputs = inputs;
  return append(std::move(node));
}

Signal FloatBackend::average(Signal input, const Window& window, Average kind) {
  return append(node_of(kind == Average::over_cells ? ops::mean : ops::avgpool, {input}, window));
}

Signal FloatBackend::resize(Signal input, const Resizing& resizing) {
  Node node = node_of(ops::bilinear, {input});
  node.shape = {resizing.height, resizing.width, 0};
  node.parameters = resizing.real;
  return append(std::move(node));
}

Signal FloatBackend::multiply_matrices(Signal first, Signal second, MatrixKernel) {
  return append(node_of(ops::matmul, {first, second}));
}

Signal FloatBackend::scale(Signal input, double gain, double offset, Activation activation) {
  const auto channels = static_cast<size_t>(shape(input).channels);
  Node node = node_of(ops::conv, {input});
  node.name = kScaleLayer;
  node.shape = shape(input);
  node.groups = node.shape.channels;
  return append(FloatLayer{node, xt::xtensor<float, 4>({channels, 1, 1, 1}, static_cast<float>(gain)),
                           std::vector(channels, static_cast<float>(offset)), activation});
}

Signal FloatBackend::clamp(Signal input, float low, float high) {
  // Exporters write the largest float for "no limit".
  constexpr float kEndless = 1e30F;
  require(low < high, "the limits {} and {} leave no range", low, high);
  if (low < -kEndless && high > kEndless) return input;
  if (const FloatLayer& before = draft_.layers[input];
      only_activates(before) && before.activation == Activation::relu && high > 0)
    return clamp(before.inputs[0], std::max(low, 0.0F), high);
  // Any other range is ReLU's or ReLU6's, stretched.
  const bool both = low >= -kEndless && high <= kEndless;
  const double origin = low < -kEndless ? high : low;
  const double gain = both ? 6 / (double{high} - low) : low < -kEndless ? -1 : 1;
  const Signal clamped = scale(input, gain, -origin * gain, both ? Activation::relu6 : Activation::relu);
  return gain == 1 && origin == 0 ? clamped : scale(clamped, 1 / gain, origin);
}

Signal FloatBackend::follow(Signal input, const FloatCurve& curve, std::string_view name) {
  const float slope = -curve(-1, 0) / curve(1, 0);
  for (const Activation activation : all_values<Activation>()) {
    if (activation == Activation::leaky && !(slope > 0 && slope < 1)) continue;
    const std::optional<float> factor = factor_to_match(curve, shape(input).channels, activation, slope);
    if (!factor || *factor <= 0) continue;
    const Signal result = scale(input, 1, 0, activation);
    if (activation == Activation::leaky) draft_.layers[result].leaky_slope = slope;
    return std::abs(*factor - 1) < 1e-6 ? result : scale(result, *factor, 0);
  }
  Node node = node_of(ops::lookup, {input});
  node.name = name;
  node.parameters = curve;
  return append(std::move(node));
}

Signal FloatBackend::apply(const Operation& operation, Signal input, const Constant& operand) {
  if (operation.kind == Operation::Kind::clamp) return clamp(input, operation.low, operation.high);
  if (!operation.is_affine() && !operation.is_leak_or_clamp() && !needs_table(operation.activation))
    return follow(input, operation.with(operand), operation.name());
  const Signal result = scale(input, 1, 0, operation.activation);
  FloatLayer& layer = draft_.layers[result];
  if (operation.kind == Operation::Kind::activate) {
    layer.leaky_slope = operation.slope;
    return result;
  }
  const Constant constants = operand.real().broadcast({layer.shape.channels});
  for (size_t c = 0; c < layer.bias.size(); ++c)
    std::tie(layer.weights.flat(c), layer.bias[c]) = std::pair<float, float>(operation.as_affine(constants.values[c]));
  return result;
}

Signal FloatBackend::combine(const Operation& operation, Signal first, Signal second) {
  using enum Operation::Kind;
  // Exporters spell many activations as a function of x and of another function of x.
  const bool is_sum = operation.kind == add || operation.kind == subtract;
  if (const std::optional<int> source = is_sum ? std::nullopt : common_source(draft_, first, second)) {
    const auto both = [operation, left = curve_from(draft_, *source, first),
                       right = curve_from(draft_, *source, second)](float value, int c) {
      return operation(left(value, c), right(value, c));
    };
    return follow(*source, both, operation.name());
  }
  Signal& right = operation.swapped ? first : second;
  if (operation.kind == subtract) right = scale(right, -1, 0);
  if (operation.kind == divide)
    right = follow(
        right, [](float value, int) { return 1 / value; }, "reciprocal");
  if (operation.kind == multiply || operation.kind == divide) return append(node_of(ops::mul, {first, second}));
  require(is_sum || operation.is_limit(), "its second input must be a constant");
  const Operator& op = is_sum ? ops::add : operation.kind == maximum ? ops::maximum : ops::minimum;
  return append(node_of(op, {first, repeated(second, shape(first))}));
}

Signal FloatBackend::softmax(Signal input, Softmax form) {
  const Signal logits = form.sharpness == 1 ? input : scale(input, form.sharpness, 0);
  Node node = node_of(form.takes_logarithm ? ops::log_softmax : ops::softmax_float32, {logits});
  if (!form.takes_logarithm) node.name = "softmax";
  return append(std::move(node));
}

Signal FloatBackend::argmax(Signal input, TieRule rule) {
  // A softmax keeps the order of its values, and its rounding would only make ties.
  const FloatLayer& source = draft_.layers[input];
  const bool follows_softmax = source.is(ops::softmax_float32) || source.is(ops::log_softmax);
  Node node = node_of(ops::argmax, {follows_softmax ? source.inputs[0] : input});
  node.parameters = rule;
  return append(std::move(node));
}

Signal FloatBackend::quantize(Signal input, const Grid&, bool) {
  Node node = node_of(ops::route, {input});
  node.name = kQuantizerLayer;
  return append(std::move(node));
}

void FloatBackend::name(Signal signal, const std::string& tensor) {
  if (std::string& own = draft_.layers[signal].source_tensor; own.empty()) own = tensor;
}

void FloatBackend::output(Signal signal) {
  // A classifier ends at its logits, and its head does the rest.
  const FloatLayer& last = draft_.layers[signal];
  if ((last.is(ops::softmax_float32) || last.is(ops::log_softmax)) && last.shape.pixels() == 1) {
    signal = last.inputs[0];
    draft_.add_class_head(signal);
  }
  draft_.outputs.push_back(signal);
}

Network FloatBackend::finish() {
  draft_.fuse(absorb_scale);
  draft_.fuse(absorb_convolution);
  Network drafted = draft_.finish([&](int layer) { return append(node_of(ops::route, {layer})); });
  Network network{drafted, {drafted.inputs().begin(), drafted.inputs().end()}};
  network.outputs.clear();
  for (FloatLayer& layer : std::span(drafted.layers).subspan(drafted.input_count()))
    located(printable(layer.source_tensor), [&] { append_layer(network, std::move(layer)); });
  return network;
}

}  // namespace goldvec::importing
