#pragma once

#include "goldvec/sim/arithmetic/activation.hpp"
#include "goldvec/sim/graph/graph.hpp"

namespace goldvec {

struct FloatLayer : Node {
  /// Indexed (filter, row, column, channel within the group), with batch norm folded in.
  xt::xtensor<float, 4> weights;
  std::vector<float> bias;
  Activation activation = Activation::linear;
  double leaky_slope = 0.1;
};

/// A trained network, before quantization.
using Network = Graph<FloatLayer>;

}  // namespace goldvec
