#pragma once

#include "goldvec/sim/engine/prepared_layer.hpp"

namespace goldvec::engine {

/// How to reach the network's outputs with the least memory traffic: max pools fused into their convolutions, copies
/// left out, and every other tensor placed in one arena over tensors that are no longer needed.
struct Schedule {
  static constexpr size_t kOutside = SIZE_MAX;

  struct Entry {
    int step;
    int result;               ///< the layer whose tensor it writes: `step`, or the pool after it
    std::vector<int> inputs;  ///< the results that it reads
  };

  std::vector<Entry> entries;
  std::vector<size_t> offsets;  ///< per layer: its place in the arena, or kOutside for the network's inputs and outputs
  size_t arena_bytes = 0;
};

Schedule plan_schedule(const Model& model, std::span<const std::unique_ptr<PreparedLayer>> steps);

}  // namespace goldvec::engine
