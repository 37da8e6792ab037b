#pragma once

#include "goldvec/sim/engine/schedule.hpp"

namespace goldvec {

enum class Keep { outputs, all_layers };

/// The fast implementation of a model. Weights are packed once; any number of threads may run it at a time.
class Engine {
 public:
  /// Keeps a reference to `model`, which must be valid.
  explicit Engine(const Model& model, const EngineOptions& options = {});

  /// The tensors of the layers that `keep` asks for, and with all layers the input too. The others are empty.
  Activations run(const Tensor& input, Keep keep = Keep::outputs) const;

  /// The same into `tensors`, reusing its memory.
  void run(const Tensor& input, Keep keep, Activations& tensors) const;

  /// The layers that no other reads, and the heads.
  const std::vector<int>& output_layers() const { return schedule_.outputs; }

  /// On the caller's memory, with one of `outputs` for each of output_layers(). `seconds`, if given, gains each
  /// step's time at its layer's index.
  void run(const int8_t* input, std::span<int8_t* const> outputs, std::span<double> seconds = {}) const;

  Accumulators accumulate(int layer, const Inputs& inputs) const;

  /// How a convolution is computed.
  std::string_view method(int layer) const { return steps_[layer]->method(); }

 private:
  const Model& model_;
  std::vector<std::unique_ptr<engine::Step>> steps_;
  engine::Schedule schedule_;
};

namespace engine {

std::unique_ptr<Step> prepare_step(const Model& model, const Layer& layer, const EngineOptions& options);
void run_step(const Step& step, const Inputs& inputs, Tensor& output);

/// One layer, once. `layer` may be a changed copy of one of the model's layers.
Tensor run_layer(const Model& model, const Layer& layer, const Inputs& inputs);
Accumulators accumulate(const Model& model, const Layer& layer, const Inputs& inputs);

}  // namespace engine
}  // namespace goldvec
