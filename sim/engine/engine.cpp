#include "goldvec/sim/engine/engine.hpp"

#include <chrono>

#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

/// Transforming weights for Winograd takes longer than it saves in one run.
std::unique_ptr<engine::PreparedLayer> prepare_for_one_run(const Model& model, const Layer& layer) {
  return engine::prepare_layer(model, layer, {.winograd = Winograd::never});
}

}  // namespace

Engine::Engine(const Model& model, const EngineOptions& options) : model_(model), layers_(model.size()) {
  // The largest layers tend to come last, so start there.
  parallel_for(model.size() - model.input_count(), [&](size_t i) {
    const size_t index = layers_.size() - 1 - i;
    layers_[index] = engine::prepare_layer(model, model.layers[index], options);
  });
  schedule_ = plan_schedule(model, layers_);
}

Activations Engine::run(std::vector<Tensor> inputs, Keep keep) const {
  Activations tensors = std::move(inputs);
  run_in_place(tensors, keep);
  return tensors;
}

void Engine::run_in_place(Activations& tensors, Keep keep) const {
  tensors.resize(model_.size());
  engine::require_model_inputs(model_, tensors, 1);
  if (keep == Keep::all_layers) {
    for (int i = model_.input_count(); i < model_.size(); ++i)
      layers_[i]->run_outputs(inputs_of(model_.layers[i], tensors), tensors[i]);
    return;
  }
  std::vector<const int8_t*> inputs;
  for (int i = 0; i < model_.input_count(); ++i) inputs.push_back(tensors[i].data());
  std::vector<int8_t*> outputs;
  for (const int index : model_.outputs) {
    tensors[index].resize(model_.layers[index].shape, model_.layers[index].storage());
    outputs.push_back(tensors[index].data());
  }
  run(inputs, outputs);
}

void Engine::run(std::span<const int8_t* const> inputs, std::span<int8_t* const> outputs,
                 std::span<double> seconds) const {
  thread_local engine::Buffer arena;
  auto* base = arena.reserve<int8_t>(schedule_.arena_bytes);
  const auto place = [&](int layer) {
    if (schedule_.offsets[layer] != engine::Schedule::kOutside) return base + schedule_.offsets[layer];
    return outputs[std::find(model_.outputs.begin(), model_.outputs.end(), layer) - model_.outputs.begin()];
  };
  std::vector<const int8_t*> operands;
  for (const engine::Schedule::Entry& entry : schedule_.entries) {
    using Clock = std::chrono::steady_clock;
    const auto start = seconds.empty() ? Clock::time_point{} : Clock::now();
    operands.clear();
    for (const int source : entry.inputs) operands.push_back(model_.is_input(source) ? inputs[source] : place(source));
    layers_[entry.step]->run(operands, {.bytes = place(entry.result), .pooled = entry.result != entry.step});
    if (!seconds.empty()) seconds[entry.step] += std::chrono::duration<double>(Clock::now() - start).count();
  }
}

Tensor engine::run_layer(const Model& model, const Layer& layer, const Inputs& inputs) {
  Tensor output;
  prepare_for_one_run(model, layer)->run_outputs(inputs, output);
  return output;
}

Tensor engine::accumulate(const Model& model, const Layer& layer, const Inputs& inputs, size_t count) {
  const auto prepared = prepare_for_one_run(model, layer);
  if (count == 1) return prepared->run_sums(inputs);
  Tensor sums(layer.shape.stacked(count), layer.sum_storage());
  std::vector<const int8_t*> memory(inputs.size());
  for (size_t event = 0; event < count; ++event) {
    for (size_t i = 0; i < inputs.size(); ++i) memory[i] = inputs[i]->address(event * prepared->shapes[i].size());
    prepared->run(memory, {.sums = sums.address(event * layer.shape.size())});
  }
  return sums;
}

void engine::require_model_inputs(const Model& model, std::span<const Tensor> tensors, size_t count) {
  for (int i = 0; i < model.input_count(); ++i) {
    const Layer& input = model.layers[i];
    const Tensor& given = tensors[i];
    if (given.shape() == input.shape.stacked(count) && given.storage() == input.storage()) continue;
    reject("{} is {} of {}, but the model takes {} of {}", input.name, given.shape().text(), given.storage().name(),
           input.shape.stacked(count).text(), input.storage().name());
  }
}

}  // namespace goldvec
