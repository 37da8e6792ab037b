#pragma once

#include "goldvec/golden/faults/fault.hpp"
#include "goldvec/sim/image/image.hpp"

namespace goldvec {

/// Computes one layer on one input as hardware with some behaviour would. It remembers sums, since most faults share
/// them, so one thread at a time may use it. Keeps references to its arguments.
class Replay {
 public:
  /// `pixels` is the case's picture, or empty. For the network's input, `inputs` holds the golden input.
  Replay(const Model& model, const Layer& layer, const Inputs& inputs, const Image& pixels);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  /// The byte at `index` of the output.
  int8_t at(const Behaviour& behaviour, size_t index);

  /// Up to `limit` indices at which the output differs from `other`; none only if it is the same everywhere.
  std::vector<size_t> differences(const Behaviour& behaviour, const Tensor& other, size_t limit);

  /// Those two for the accumulators, as a register of the behaviour's width holds them.
  int32_t sum_at(const Behaviour& behaviour, size_t index);
  std::vector<size_t> differences(const Behaviour& behaviour, const Accumulators& other, size_t limit);

  /// Accumulators, or the values moved.
  const Accumulators& sums(const SumRule& rule = {});

 private:
  int32_t sampled_sum(const SumRule& rule, size_t index);
  int32_t held_sum(const StageRule& rule, size_t index, int32_t sum) const;

  struct Known {
    SumRule rule;
    std::vector<std::pair<size_t, int32_t>> samples{};
  };

  const Model& model_;
  const Layer& layer_;
  Inputs inputs_;
  Tensor resized_otherwise_;
  Stimulus stimulus_;
  Accumulators right_sums_;
  std::optional<std::pair<SumRule, Accumulators>> last_sums_;
  Known sampled_;
};

}  // namespace goldvec
