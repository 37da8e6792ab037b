#pragma once

#include <optional>

#include "goldvec/sim/graph/builder.hpp"

namespace goldvec::darknet {

/// Ends the name of a convolution that stands for a [connected] section.
inline constexpr std::string_view kConnected = "connected";

/// A network without its weights, and what is needed to read them.
struct Blueprint {
  Network network;
  std::vector<bool> batch_normalized;  ///< per layer
};

/// Builds the layers that a cfg describes. `size` replaces its input width and height.
Blueprint read_layers(std::string_view cfg, std::optional<int> size);

}  // namespace goldvec::darknet
