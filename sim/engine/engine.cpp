#include "goldvec/sim/engine/engine.hpp"

#include <chrono>

#include "goldvec/sim/engine/buffer.hpp"
#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

template <class T>
void run_into(const engine::Step& step, const Inputs& inputs, Hwc<T>& output) {
  const Layer& layer = step.layer;
  require_inputs(layer, step.shapes, inputs);
  std::vector<const int8_t*> bytes;
  for (const Tensor* input : inputs) bytes.push_back(input->data());
  resize(output, layer.shape);
  if constexpr (std::is_same_v<T, int8_t>) {
    step.run(bytes, {.bytes = output.data()});
  } else {
    require(layer.op->accumulates(), "layer {} has no accumulators", layer.name);
    step.run(bytes, {.accumulators = output.data()});
  }
}

template <class T>
Hwc<T> run_once(const Model& model, const Layer& layer, const Inputs& inputs) {
  Hwc<T> output;
  // Transforming weights for Winograd takes longer than it saves in one run.
  run_into(*engine::prepare_step(model, layer, {.winograd = Winograd::never}), inputs, output);
  return output;
}

}  // namespace

Engine::Engine(const Model& model, const EngineOptions& options) : model_(model), steps_(model.size()) {
  // The largest layers tend to come last, so start there.
  parallel_for(steps_.size() - 1, [&](size_t i) {
    const size_t index = steps_.size() - 1 - i;
    steps_[index] = engine::prepare_step(model, model.layers[index], options);
  });
  schedule_ = plan_schedule(model, steps_);
}

Activations Engine::run(const Tensor& input, Keep keep) const {
  Activations tensors;
  run(input, keep, tensors);
  return tensors;
}

void Engine::run(const Tensor& input, Keep keep, Activations& tensors) const {
  if (shape_of(input) != model_.input().shape)
    reject("the input is {}, but the model takes {}", shape_of(input).text(), model_.input().shape.text());
  tensors.resize(model_.size());
  if (keep == Keep::all_layers) {
    tensors[0] = input;
    for (int i = 1; i < model_.size(); ++i) run_into(*steps_[i], inputs_of(model_.layers[i], tensors), tensors[i]);
    return;
  }
  std::vector<int8_t*> outputs;
  for (const int layer : output_layers()) {
    resize(tensors[layer], model_.layers[layer].shape);
    outputs.push_back(tensors[layer].data());
  }
  run(input.data(), outputs);
}

void Engine::run(const int8_t* input, std::span<int8_t* const> outputs, std::span<double> seconds) const {
  thread_local engine::Buffer arena;
  auto* base = arena.reserve<int8_t>(schedule_.arena_bytes);
  const auto place = [&](int layer) {
    if (schedule_.offsets[layer] != engine::Schedule::kOutput) return base + schedule_.offsets[layer];
    return outputs[std::find(output_layers().begin(), output_layers().end(), layer) - output_layers().begin()];
  };
  std::vector<const int8_t*> inputs;
  for (const engine::Schedule::Entry& entry : schedule_.entries) {
    using Clock = std::chrono::steady_clock;
    const auto start = seconds.empty() ? Clock::time_point{} : Clock::now();
    inputs.clear();
    for (const int source : entry.inputs) inputs.push_back(source == 0 ? input : place(source));
    steps_[entry.step]->run(inputs, {.bytes = place(entry.result), .pooled = entry.result != entry.step});
    if (!seconds.empty()) seconds[entry.step] += std::chrono::duration<double>(Clock::now() - start).count();
  }
}

Accumulators Engine::accumulate(int layer, const Inputs& inputs) const {
  Accumulators sums;
  run_into(*steps_.at(layer), inputs, sums);
  return sums;
}

std::unique_ptr<engine::Step> engine::prepare_step(const Model& model, const Layer& layer,
                                                   const EngineOptions& options) {
  return make_step(
      {layer, model.input_shapes(layer), model.input_types(layer), *choose_path(options).kernels, options.winograd});
}

void engine::run_step(const Step& step, const Inputs& inputs, Tensor& output) { run_into(step, inputs, output); }

Tensor engine::run_layer(const Model& model, const Layer& layer, const Inputs& inputs) {
  return run_once<int8_t>(model, layer, inputs);
}

Accumulators engine::accumulate(const Model& model, const Layer& layer, const Inputs& inputs) {
  return run_once<int32_t>(model, layer, inputs);
}

}  // namespace goldvec
