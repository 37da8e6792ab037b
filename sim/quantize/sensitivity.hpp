#pragma once

#include "goldvec/sim/quantize/calibrate.hpp"

namespace goldvec {

/// Per layer and channel, about how much of a small, independent noise on that output reaches the network's outputs.
std::vector<std::vector<double>> estimate_sensitivity(const Network& network, const Distributions& seen);

}  // namespace goldvec
