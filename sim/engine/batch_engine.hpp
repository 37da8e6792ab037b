#pragma once

#include "goldvec/sim/engine/engine.hpp"

namespace goldvec {

/// Runs many inputs at once, one to a core. The inputs of a dense network are stacked as the rows of one tensor, so
/// that each weight is loaded once for many of them.
class BatchEngine {
 public:
  /// Keeps a reference to `model`. Unless it `expects_many` inputs, it spares the time to prepare for stacking them.
  explicit BatchEngine(const Model& model, const EngineOptions& options = {}, bool expects_many = true);

  const Engine& single() const { return single_; }

  /// Each of `inputs` and `outputs` points to `count` tensors of one of the model's inputs or outputs, in turn.
  void run(size_t count, std::span<const int8_t* const> inputs, std::span<int8_t* const> outputs) const;

  /// `tensors` holds `count` tensors of each input, one below another. Every other layer gets as many.
  void run_all(size_t count, Activations& tensors) const;

  /// The sums of one layer, from tensors such as those.
  Tensor accumulate(size_t count, const Activations& tensors, int layer) const;

 private:
  /// Calls work(engine, first) for groups of inputs that together make `count`. Each engine takes a whole group.
  void for_each_group(size_t count, const std::function<void(const Engine&, size_t)>& work) const;
  void run_layer(const Engine& engine, size_t first, const Activations& tensors, int layer,
                 const engine::Destination& to) const;

  struct Stack {
    Stack(Model flat, int rows, const EngineOptions& options);

    Model model;
    Engine engine;
  };

  const Model& model_;
  Engine single_;
  std::vector<std::unique_ptr<Stack>> stacks_;  ///< tallest first
};

}  // namespace goldvec
