#pragma once

#include "goldvec/hw/compiler/pl/pass.hpp"

namespace goldvec::pl {

struct RegisterWrite {
  uint32_t offset;
  uint32_t value;
};

/// The writes that turn `from` into `to`; all of them if nothing is known of `from`.
std::vector<RegisterWrite> changes(const std::optional<Registers>& from, const Registers& to);

/// Registers keep their values from one start to the next, so only those that change are written.
struct Start : Pass {
  std::vector<RegisterWrite> writes{};
};

/// One layer's work. A route along whole blocks has none, and a fused pool's is in its convolution's.
struct Step {
  int layer;
  int result;                    ///< that layer, or the pool fused into it
  std::optional<Start> start{};  ///< absent if the host computes it
  /// For checking only: after a fused start, the same again without the pool, and the writes that undo its own.
  std::optional<Start> tap{};
  std::vector<RegisterWrite> after_tap{};
};

/// All that a board needs to run a model. Co-simulation, the cycle model and the driver each execute it.
struct Schedule {
  std::vector<uint64_t> parameters;  ///< the first words of DDR
  size_t memory_words = 0;           ///< with every tensor
  std::vector<Blocks> places;        ///< per layer; good from its step until its last reader's
  std::vector<Step> steps;
};

/// Throws compiler::Unsupported, with the layer's name, for a convolution or pool that the accelerator cannot run.
Schedule compile(const Model& model);

/// One convolution or pool alone: from place 0 to place 1.
Schedule compile(const Model& model, const Layer& layer);

}  // namespace goldvec::pl
