#pragma once

#include "goldvec/sim/tensor/tensor.hpp"

namespace goldvec {

/// Values in 0..1 with roughly a photo's statistics: overlapping shaded discs of all sizes, and a little noise.
FloatTensor synthetic_input(Shape shape, uint64_t seed);

}  // namespace goldvec
