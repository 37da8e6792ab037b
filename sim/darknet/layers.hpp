#pragma once

#include <optional>

#include "goldvec/sim/graph/network.hpp"

namespace goldvec::darknet {

/// A network without its weights, and what is needed to read them.
struct Blueprint {
  Network network;
  std::vector<bool> batch_normalized;  ///< per layer
};

/// Builds the layers that a cfg describes. `size` replaces its input width and height.
Blueprint read_layers(std::string_view cfg, std::optional<int> size);

/// (filter, row, column, channel within the group) for a convolution.
std::array<size_t, 4> weight_shape(const Network& network, const FloatLayer& layer);

}  // namespace goldvec::darknet
