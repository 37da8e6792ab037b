#include "goldvec/sim/reference/reference.hpp"

#include "goldvec/sim/support/parallel.hpp"

namespace goldvec::reference {
namespace {

template <class T, class Element>
Hwc<T> tabulate(const Model& model, int index, const Inputs& inputs, Element element) {
  const Layer& layer = model.layers[index];
  const std::vector<Operand> in = operands(model, layer, inputs);
  Hwc<T> output = make_tensor<T>(layer.shape);
  parallel_for(layer.shape.height, [&](size_t y) {
    for (int c = 0; c < layer.shape.channels; ++c) {
      for (int x = 0; x < layer.shape.width; ++x) output(y, x, c) = element(layer, in, {static_cast<int>(y), x, c});
    }
  });
  return output;
}

}  // namespace

std::vector<Operand> operands(const Model& model, const Layer& layer, const Inputs& inputs) {
  require_inputs(layer, model.input_shapes(layer), inputs);
  std::vector<Operand> result;
  for (const ByteType type : model.input_types(layer)) {
    const Tensor* tensor = inputs[result.size()];
    result.push_back({tensor, shape_of(*tensor), type});
  }
  return result;
}

int8_t output_at(const Layer& layer, Operands operands, Position at) {
  const int32_t value = layer.op->element(layer, operands, at);
  return layer.op->accumulates() ? apply_stage(layer.stage, at.channel, value) : static_cast<int8_t>(value);
}

Tensor run_layer(const Model& model, int index, const Inputs& inputs) {
  return tabulate<int8_t>(model, index, inputs, output_at);
}

Accumulators accumulate(const Model& model, int index, const Inputs& inputs) {
  return tabulate<int32_t>(model, index, inputs, model.layers[index].op->element);
}

Activations run(const Model& model, const Tensor& input) {
  Activations tensors(model.size());
  tensors[0] = input;
  for (int i = 1; i < model.size(); ++i) tensors[i] = run_layer(model, i, inputs_of(model.layers[i], tensors));
  return tensors;
}

}  // namespace goldvec::reference
