#include "goldvec/sim/reference/reference.hpp"

#include "goldvec/sim/support/parallel.hpp"

namespace goldvec::reference {
namespace {

template <class Element>
Tensor tabulate(const Model& model, const Layer& layer, const Inputs& inputs, Storage storage, Element element) {
  const std::vector<Operand> in = operands(model, layer, inputs);
  Tensor output(layer.shape, storage);
  parallel_for(layer.shape.height, [&](size_t y) {
    for (int c = 0; c < layer.shape.channels; ++c) {
      for (int x = 0; x < layer.shape.width; ++x) {
        const Position at{static_cast<int>(y), x, c};
        output.put(at, element(layer, in, at));
      }
    }
  });
  return output;
}

}  // namespace

std::vector<Operand> operands(const Model& model, const Layer& layer, const Inputs& inputs) {
  const std::vector<NumberFormat> formats = model.input_formats(layer);
  require_inputs(layer, model.input_shapes(layer), formats, inputs);
  std::vector<Operand> result;
  for (size_t i = 0; i < inputs.size(); ++i) result.push_back({inputs[i], formats[i]});
  return result;
}

std::vector<Term> ordered_terms(const Layer& layer, Shapes shapes, Position at) {
  std::vector<Term> terms = layer.op->terms(layer, shapes, at);
  const auto by_channel = [](const Term& a, const Term& b) { return a.at.channel < b.at.channel; };
  if (layer.accumulator.order == AxisOrder::chw) std::stable_sort(terms.begin(), terms.end(), by_channel);
  return terms;
}

int64_t sum_at(const Layer& layer, Operands operands, Position at) {
  const Accumulator& accumulator = layer.accumulator;
  if (accumulator.is_exact()) return layer.op->element(layer, operands, at);
  std::vector<Shape> shapes;
  for (const Operand& operand : operands) shapes.push_back(operand.shape());
  const int64_t start = accumulator.starts_at_bias ? layer.stage.first_bias(at.channel) : 0;
  int64_t sum = accumulator.held(start);
  for (const Term& term : ordered_terms(layer, shapes, at))
    sum = accumulator.add(sum, term.factor(operands) * operands[term.input].centred(term.at));
  return sum - start;
}

int64_t output_at(const Layer& layer, Operands operands, Position at) {
  return apply_stage(layer.stage, at.channel, sum_at(layer, operands, at));
}

Tensor run_layer(const Model& model, int index, const Inputs& inputs) {
  const Layer& layer = model.layers[index];
  return tabulate(model, layer, inputs, layer.storage(), output_at);
}

Tensor accumulate(const Model& model, int index, const Inputs& inputs) {
  const Layer& layer = model.layers[index];
  return tabulate(model, layer, inputs, layer.sum_storage(), sum_at);
}

Activations run(const Model& model, std::vector<Tensor> inputs) {
  Activations tensors = std::move(inputs);
  tensors.resize(model.size());
  for (int i = model.input_count(); i < model.size(); ++i)
    tensors[i] = run_layer(model, i, inputs_of(model.layers[i], tensors));
  return tensors;
}

void run_all(const Model& model, size_t count, Activations& tensors) {
  for (size_t event = 0; event < count; ++event) {
    std::vector<Tensor> inputs;
    for (int i = 0; i < model.input_count(); ++i) inputs.push_back(tensors[i].unstacked(model.layers[i].shape, event));
    const Activations own = run(model, std::move(inputs));
    for (int i = model.input_count(); i < model.size(); ++i) place_below(own[i], event, count, tensors[i]);
  }
}

}  // namespace goldvec::reference
