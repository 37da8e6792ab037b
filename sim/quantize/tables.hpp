#pragma once

#include "goldvec/sim/graph/model.hpp"

namespace goldvec {

/// Fills the tables of a layer that neither sums nor moves: a lookup or a softmax. It already has its quantization.
void fill_tables(const Quantization& input, Activation activation, Layer& layer);

}  // namespace goldvec
