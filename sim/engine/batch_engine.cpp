#include "goldvec/sim/engine/batch_engine.hpp"

#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

constexpr int kTallest = 64;

Model stacked(Model model, int rows) {
  for (Layer& layer : model.layers) layer.shape.height = rows;
  return model;
}

}  // namespace

BatchEngine::Stack::Stack(Model flat, int rows, const EngineOptions& options)
    : model(stacked(std::move(flat), rows)), engine(model, options) {}

BatchEngine::BatchEngine(const Model& model, const EngineOptions& options, bool expects_many)
    : model_(model), single_(model, options) {
  const auto is_dense = [](const Layer& layer) {
    return layer.shape.pixels() == 1 && layer.window == Window{} && !is_tied_to_its_shape(layer);
  };
  if (!expects_many || !std::all_of(model.layers.begin(), model.layers.end(), is_dense)) return;
  for (const int rows : {kTallest, 8}) stacks_.push_back(std::make_unique<Stack>(model, rows, options));
}

void BatchEngine::for_each_group(size_t count, const std::function<void(const Engine&, size_t)>& work) const {
  size_t done = 0;
  const auto run_groups = [&](const Engine& engine, size_t rows) {
    const size_t groups = (count - done) / rows;
    // A dense network's groups are so quick that a task takes several.
    size_t tasks = groups;
    if (!stacks_.empty()) tasks = rows < kTallest ? 1 : std::max<size_t>(thread_count(), groups / 16);
    tasks = std::min(tasks, groups);
    parallel_for(tasks, [&](size_t task) {
      for (size_t group = groups * task / tasks; group < groups * (task + 1) / tasks; ++group)
        work(engine, done + group * rows);
    });
    done += groups * rows;
  };
  for (const auto& stack : stacks_) run_groups(stack->engine, stack->model.layers[0].shape.height);
  run_groups(single_, 1);
}

void BatchEngine::run(size_t count, std::span<const int8_t* const> inputs, std::span<int8_t* const> outputs) const {
  require(std::ssize(inputs) == model_.input_count() && outputs.size() == model_.outputs.size(),
          "a batch needs each input, and room for each output");
  const auto tensor_bytes = [&](int index) {
    return model_.layers[index].shape.size() * model_.layers[index].storage().bytes;
  };
  for_each_group(count, [&](const Engine& engine, size_t first) {
    thread_local std::vector<const int8_t*> sources;
    thread_local std::vector<int8_t*> places;
    sources.assign(inputs.begin(), inputs.end());
    places.assign(outputs.begin(), outputs.end());
    for (int i = 0; i < model_.input_count(); ++i) sources[i] += first * tensor_bytes(i);
    for (size_t i = 0; i < places.size(); ++i) places[i] += first * tensor_bytes(model_.outputs[i]);
    engine.run(sources, places);
  });
}

void BatchEngine::run_layer(const Engine& engine, size_t first, const Activations& tensors, int layer,
                            const engine::Destination& to) const {
  std::vector<const int8_t*> inputs;
  for (const int source : model_.layers[layer].inputs)
    inputs.push_back(tensors[source].address(first * model_.layers[source].shape.size()));
  engine.layer(layer).run(inputs, to);
}

void BatchEngine::run_all(size_t count, Activations& tensors) const {
  tensors.resize(model_.size());
  engine::require_model_inputs(model_, tensors, count);
  for (int i = model_.input_count(); i < model_.size(); ++i)
    tensors[i].resize(model_.layers[i].shape.stacked(count), model_.layers[i].storage());
  for_each_group(count, [&](const Engine& engine, size_t first) {
    for (int i = model_.input_count(); i < model_.size(); ++i)
      run_layer(engine, first, tensors, i, {.bytes = tensors[i].address(first * model_.layers[i].shape.size())});
  });
}

Tensor BatchEngine::accumulate(size_t count, const Activations& tensors, int layer) const {
  const Shape shape = model_.layers[layer].shape;
  Tensor sums(shape.stacked(count), model_.layers[layer].sum_storage());
  for_each_group(count, [&](const Engine& engine, size_t first) {
    run_layer(engine, first, tensors, layer, {.sums = sums.address(first * shape.size())});
  });
  return sums;
}

}  // namespace goldvec
