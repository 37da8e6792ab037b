#pragma once

#include "goldvec/sim/engine/engine.hpp"

namespace goldvec {

/// Runs many inputs at once, one to a core. The inputs of a dense network are stacked as the rows of one tensor, so
/// that each weight is loaded once for many of them.
class BatchEngine {
 public:
  /// Keeps a reference to `model`.
  explicit BatchEngine(const Model& model, const EngineOptions& options = {});

  const Engine& single() const { return single_; }

  /// `inputs` holds whole inputs one after another. Each of `outputs` gets one of single().output_layers() likewise.
  void run(std::span<const int8_t> inputs, std::span<int8_t* const> outputs) const;

 private:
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
