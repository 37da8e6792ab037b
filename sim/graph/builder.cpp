#include "goldvec/sim/graph/builder.hpp"
#include "goldvec/sim/graph/operator.hpp"

namespace goldvec {

Node input_node(std::string name, Shape shape) {
  validate(shape);
  Node node;
  node.name = std::move(name);
  node.op = &ops::input;
  node.shape = shape;
  return node;
}

Network start_network(Shape input) {
  Network network;
  static_cast<Node&>(network.layers.emplace_back()) = input_node("input", input);
  return network;
}

int append_layer(Network& network, FloatLayer layer) {
  place_node(network, layer);
  auto total = static_cast<int64_t>(layer.shape.size());
  for (const FloatLayer& earlier : network.layers) total += static_cast<int64_t>(earlier.shape.size());
  require(total <= kMaxNetworkElements, "the layers are over the limit of {} elements", kMaxNetworkElements);
  require(layer.leaky_slope >= 0 && layer.leaky_slope <= 1, "the leaky slope must lie in 0..1");
  if (layer.weights.size() > 0) {
    const std::array<size_t, 4> wanted = weight_shape(network, layer);
    require(layer.weights.shape() == wanted, "the weights have {} input channels, but the input gives {}",
            layer.weights.shape(3), wanted[3]);
    require(layer.bias.size() == wanted[0], "{} biases for {} filters", layer.bias.size(), wanted[0]);
    for (const std::span<const float> values :
         {std::span<const float>(elements(layer.weights)), std::span<const float>(layer.bias)}) {
      require(std::all_of(values.begin(), values.end(), [](float value) { return std::isfinite(value); }),
              "a weight or bias is a NaN or an infinity");
    }
  }
  return append_placed(network, std::move(layer));
}

int32_t to_head_units(double value) {
  require(std::abs(value) < 32767, "{} is too large", value);
  return static_cast<int32_t>(std::lround(value * Head::kOne));
}

std::array<size_t, 4> weight_shape(const Network& network, const FloatLayer& layer) {
  const auto size = [](int count) { return static_cast<size_t>(count); };
  return {size(layer.shape.channels), size(layer.window.y.size), size(layer.window.x.size),
          size(network.layers[layer.inputs[0]].shape.channels / layer.groups)};
}

}  // namespace goldvec
