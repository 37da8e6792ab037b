#pragma once

#include "goldvec/sim/engine/schedule.hpp"

namespace goldvec {

enum class Keep { outputs, all_layers };

/// The fast implementation of a model. Weights are packed once; any number of threads may run it at a time.
class Engine {
 public:
  /// Keeps a reference to `model`, which must be valid.
  explicit Engine(const Model& model, const EngineOptions& options = {});

  /// From a tensor for each input, those of the layers that `keep` asks for, and the inputs. The others are empty.
  Activations run(std::vector<Tensor> inputs, Keep keep = Keep::outputs) const;

  /// The same for `tensors` that already holds the inputs, reusing its memory.
  void run_in_place(Activations& tensors, Keep keep) const;

  /// On the caller's memory, for each of the model's inputs and outputs. `seconds`, if given, gains each layer's time
  /// at its index.
  void run(std::span<const int8_t* const> inputs, std::span<int8_t* const> outputs,
           std::span<double> seconds = {}) const;

  const engine::PreparedLayer& layer(int index) const { return *layers_.at(index); }

 private:
  const Model& model_;
  std::vector<std::unique_ptr<engine::PreparedLayer>> layers_;
  engine::Schedule schedule_;
};

namespace engine {

/// One layer, once. `layer` may be a changed copy of one of the model's layers.
Tensor run_layer(const Model& model, const Layer& layer, const Inputs& inputs);
/// The inputs may each hold `count` tensors, one below another.
Tensor accumulate(const Model& model, const Layer& layer, const Inputs& inputs, size_t count = 1);

/// Rejects inputs that are not `count` of the model's, one below another.
void require_model_inputs(const Model& model, std::span<const Tensor> tensors, size_t count);

}  // namespace engine

}  // namespace goldvec
