#include "goldvec/sim/import/float_backend.hpp"

namespace goldvec::importing {
namespace {

constexpr std::string_view kScale = "scale";
/// Stands for a softmax, which becomes a head.
constexpr std::string_view kSoftmax = "softmax";

bool only_activates(const FloatLayer& layer) {
  const auto all_are = [](const auto& values, float wanted) {
    return std::all_of(values.begin(), values.end(), [&](float value) { return value == wanted; });
  };
  return layer.name == kScale && all_are(layer.weights, 1) && all_are(layer.bias, 0);
}

/// Moves a scale layer's work into the layer before it.
bool absorb_scale(FloatLayer& layer, const FloatLayer& next) {
  if (next.name != kScale || layer.activation != Activation::linear) return false;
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
  if (layer.name != kScale || layer.activation != Activation::linear || !next.is(ops::conv) || next.groups > 1 ||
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

}  // namespace

Signal FloatBackend::append(FloatLayer layer) {
  for (const int source : layer.inputs)
    require(draft_.layers[source].name != kSoftmax, "a float softmax must be the network's last step");
  return draft_.append(std::move(layer));
}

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
  require(kind != Average::over_cells, "a float average must count its padding as cells");
  return append(node_of(ops::avgpool, {input}, window));
}

Signal FloatBackend::pad(Signal input, const Window& window) { return append(node_of(ops::pad, {input}, window)); }

Signal FloatBackend::scale(Signal input, double gain, double offset, Activation activation) {
  const auto channels = static_cast<size_t>(shape(input).channels);
  Node node = node_of(ops::conv, {input});
  node.name = kScale;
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

Signal FloatBackend::apply(const Operation& operation, Signal input, const Constant& operand) {
  if (operation.kind == Operation::Kind::clamp) return clamp(input, operation.low, operation.high);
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
  if (operation.kind == add || operation.kind == subtract)
    return append(node_of(ops::add, {first, operation.kind == add ? second : scale(second, -1, 0)}));
  // Exporters spell three activations as x times a function of x.
  const Signal x = std::min(first, second);
  std::vector<Activation> gate;
  Signal link = std::max(first, second);
  for (; link > x && only_activates(draft_.layers[link]); link = draft_.layers[link].inputs[0])
    gate.push_back(draft_.layers[link].activation);
  using enum Activation;
  for (const auto& [steps, whole] :
       {std::pair{std::vector{logistic}, swish}, {{hard_sigmoid}, hard_swish}, {{Activation::tanh, softplus}, mish}}) {
    if (operation.kind == multiply && link == x && gate == steps) return scale(x, 1, 0, whole);
  }
  reject("two float tensors can be multiplied only as swish, hard swish or mish");
}

Signal FloatBackend::softmax(Signal input, float sharpness) {
  Node node = node_of(ops::route, {sharpness == 1 ? input : scale(input, sharpness, 0)});
  node.name = kSoftmax;
  return append(node);
}

void FloatBackend::name(Signal signal, const std::string& tensor) {
  if (std::string& own = draft_.layers[signal].source_tensor; own.empty()) own = tensor;
}

void FloatBackend::output(Signal signal) {
  if (draft_.layers[signal].name == kSoftmax) {
    signal = draft_.layers[signal].inputs[0];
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
