#include "goldvec/sim/float/run_float.hpp"

#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

void apply_activation(const FloatLayer& layer, std::span<float> values) {
  if (needs_table(layer.activation)) {
    for (float& value : values) value = static_cast<float>(activate(layer.activation, 0, value));
  } else if (layer.activation != Activation::linear) {
    const auto slope = static_cast<float>(-activate(layer.activation, layer.leaky_slope, -1));
    for (float& value : values) value = std::max(value, value * slope);
  }
}

}  // namespace

void run_float(const Network& network, const FloatTensor& input, std::vector<FloatTensor>& tensors,
               const FloatObserver& observe) {
  require(shape_of(input) == network.input().shape, "the input is {}, but the network takes {}", shape_of(input).text(),
          network.input().shape.text());
  tensors.resize(network.size());
  tensors[0] = input;
  for (int i = 1; i < network.size(); ++i) {
    const FloatLayer& layer = network.layers[i];
    std::vector<const FloatTensor*> inputs;
    for (const int source : layer.inputs) inputs.push_back(&tensors[source]);
    resize(tensors[i], layer.shape);
    layer.op->run_float(layer, inputs, tensors[i]);
    if (observe) observe(i, tensors[i]);
    apply_activation(layer, elements(tensors[i]));
  }
}

}  // namespace goldvec
