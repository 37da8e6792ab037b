#include "goldvec/sim/float/run_float.hpp"

#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
void apply_activation(const FloatLayer& layer, FloatTensor& output) {
  const std::span<float> values = elements(output);
  if (needs_table(layer.activation)) {
    for (float& value : values) value = static_cast<float>(activate(layer.activation, 0, value));
  } else if (layer.activation != Activation::linear) {
    const auto slope = static_cast<float>(-activate(layer.activation, layer.leaky_slope, -1));
    for (float& value : values) value = std::max(value, value * slope);
  }
}

void run_before_activation(const Network& network, int index, std::vector<FloatTensor>& tensors) {
  const FloatLayer& layer = network.layers[index];
  resize(tensors[index], layer.shape);
  layer.op->run_float(layer, inputs_of(layer, tensors), tensors[index]);
}

void run_float(const Network& network, const FloatTensor& input, std::vector<FloatTensor>& tensors,
               const FloatObserver& observe) {
  require(shape_of(input) == network.input().shape, "the input is {}, but the network takes {}", shape_of(input).text(),
          network.input().shape.text());
  tensors.resize(network.size());
  tensors[0] = input;
  for (int i = 1; i < network.size(); ++i) {
    run_before_activation(network, i, tensors);
    if (observe) observe(i, tensors[i]);
    apply_activation(network.layers[i], tensors[i]);
  }
}

}  // namespace goldvec
