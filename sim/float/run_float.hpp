#pragma once

#include <functional>

#include "goldvec/sim/graph/network.hpp"

namespace goldvec {

/// Sees each layer's output before its activation, and may change it.
using FloatObserver = std::function<void(int layer, FloatTensor& output)>;

/// Fills `tensors` with every layer's output. Passing the same vector again reuses its memory.
void run_float(const Network& network, const FloatTensor& input, std::vector<FloatTensor>& tensors,
               const FloatObserver& observe = {});

}  // namespace goldvec
