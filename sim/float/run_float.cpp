#include "goldvec/sim/float/run_float.hpp"

#include "goldvec/sim/float/convolve.hpp"
#include "goldvec/sim/ops/operators.hpp"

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

void run_before_activation(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  resize(output, layer.shape);
  // A convolution needs a tuned matrix product, which an operator's definition does not know.
  const auto run = layer.is(ops::conv) ? convolve : layer.op->run_float;
  run(layer, inputs, output);
}

void run_float(const Network& network, std::vector<FloatTensor> inputs, std::vector<FloatTensor>& tensors,
               const FloatObserver& observe) {
  require(std::ssize(inputs) == network.input_count(), "the network takes {}, not {}",
          counted(network.input_count(), "input"), inputs.size());
  tensors.resize(network.size());
  for (int i = 0; i < network.input_count(); ++i) {
    const Shape wanted = network.layers[i].shape;
    require(shape_of(inputs[i]) == wanted, "the input is {}, but the network takes {}", shape_of(inputs[i]).text(),
            wanted.text());
    tensors[i] = std::move(inputs[i]);
  }
  for (int i = network.input_count(); i < network.size(); ++i) {
    const FloatLayer& layer = network.layers[i];
    run_before_activation(layer, inputs_of(layer, tensors), tensors[i]);
    if (observe) observe(i, tensors[i]);
    apply_activation(layer, tensors[i]);
  }
}

}  // namespace goldvec
