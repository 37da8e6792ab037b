#pragma once

#include "goldvec/sim/graph/network.hpp"

namespace goldvec::darknet {

/// Fills every convolution with seeded weights, then centres and scales each filter on a generated picture, as batch
/// norm would. Without that step a deep network's channels settle on constants and test little.
void randomize_weights(uint64_t seed, Network& network);

}  // namespace goldvec::darknet
