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

BatchEngine::BatchEngine(const Model& model, const EngineOptions& options) : model_(model), single_(model, options) {
  const auto is_dense = [](const Layer& layer) { return layer.shape.pixels() == 1 && layer.window == Window{}; };
  if (!std::all_of(model.layers.begin(), model.layers.end(), is_dense)) return;
  for (const int rows : {kTallest, 8}) stacks_.push_back(std::make_unique<Stack>(model, rows, options));
}

void BatchEngine::run(std::span<const int8_t> inputs, std::span<int8_t* const> outputs) const {
  const size_t input_size = model_.input().shape.size();
  require(inputs.size() % input_size == 0 && outputs.size() == single_.output_layers().size(),
          "a batch must hold whole inputs, and room for each output");
  const size_t count = inputs.size() / input_size;
  size_t done = 0;
  const auto run_groups = [&](const Engine& engine, size_t rows, size_t groups) {
    // Small groups are taken several to a task.
    const size_t tasks = std::min<size_t>(groups, stacks_.empty()   ? groups
                                                  : rows < kTallest ? 1
                                                                    : std::max<size_t>(thread_count(), groups / 16));
    parallel_for(tasks, [&](size_t task) {
      std::vector<int8_t*> places(outputs.size());
      for (size_t group = groups * task / tasks; group < groups * (task + 1) / tasks; ++group) {
        const size_t first = done + group * rows;
        for (size_t i = 0; i < places.size(); ++i)
          places[i] = outputs[i] + first * model_.layers[single_.output_layers()[i]].shape.size();
        engine.run(&inputs[first * input_size], places);
      }
    });
    done += groups * rows;
  };
  for (const auto& stack : stacks_) {
    const size_t rows = stack->model.input().shape.height;
    run_groups(stack->engine, rows, (count - done) / rows);
  }
  run_groups(single_, 1, count - done);
}

}  // namespace goldvec
