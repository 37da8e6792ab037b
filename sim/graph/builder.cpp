#include "goldvec/sim/graph/builder.hpp"

#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {

Network start_network(Shape input) {
  validate(input);
  Network network;
  FloatLayer& layer = network.layers.emplace_back();
  layer.name = "input";
  layer.op = &ops::input;
  layer.shape = input;
  return network;
}

int append_layer(Network& network, FloatLayer layer) {
  require(network.layers.size() < kMaxLayers && !layer.is(ops::input), "a network has one input and at most {} layers",
          kMaxLayers);
  if (layer.name.empty()) layer.name = fmt::format("{:03}_{}", network.size() - 1, layer.op->name);
  if (layer.inputs.empty()) layer.inputs = {network.size() - 1};
  for (const int source : layer.inputs)
    require(source >= 0 && source < network.size(), "input {} is not an earlier layer", source);
  layer.shape = infer_shape(layer, network.input_shapes(layer));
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
  network.layers.push_back(std::move(layer));
  return network.size() - 1;
}

void append_head(Network& network, Head head) {
  require(head.layer > 0 && head.layer < network.size(), "a head must read a layer");
  validate(head, network.layers[head.layer].shape);
  require(network.heads.empty() || (head.kind == network.heads[0].kind && head.classes == network.heads[0].classes),
          "the heads differ in kind or in classes");
  network.heads.push_back(std::move(head));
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
