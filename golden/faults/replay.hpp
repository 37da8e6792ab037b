#pragma once

#include "goldvec/golden/faults/fault.hpp"
#include "goldvec/sim/image/image.hpp"

namespace goldvec {

/// Which of a layer's values a device shows.
enum class Shown { outputs, sums };

/// Computes one layer on one input as hardware with some behaviour would. It remembers sums, since most faults share
/// them, so one thread at a time may use it. Keeps references to its arguments.
class Replay {
 public:
  /// `pixels` is the case's picture, or empty. For the network's input, `inputs` holds the golden input.
  Replay(const Model& model, const Layer& layer, const Inputs& inputs, const Image& pixels);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  /// The element at `index`: an output, or with Shown::sums a sum as the behaviour's register holds it.
  int64_t at(const Behaviour& behaviour, size_t index, Shown part = Shown::outputs);

  /// Up to `limit` indices at which the elements differ from `other`; none only if they are the same everywhere.
  std::vector<size_t> differences(const Behaviour& behaviour, const Tensor& other, size_t limit,
                                  Shown part = Shown::outputs);

  /// The sums, or the values moved.
  const Tensor& sums(const SumRule& rule = {});

 private:
  int64_t sampled_sum(const SumRule& rule, size_t index);

  struct Known {
    SumRule rule;
    std::vector<std::pair<size_t, int64_t>> samples{};
  };

  const Model& model_;
  const Layer& layer_;
  Inputs inputs_;
  Tensor resized_otherwise_;
  Stimulus stimulus_;
  Tensor right_sums_;
  std::optional<std::pair<SumRule, Tensor>> last_sums_;
  Known sampled_;
};

}  // namespace goldvec
