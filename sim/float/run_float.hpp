#pragma once

#include <functional>

#include "goldvec/sim/graph/network.hpp"
#include "goldvec/sim/graph/operator.hpp"

namespace goldvec {

/// Sees each layer's output before its activation, and may change it.
using FloatObserver = std::function<void(int layer, FloatTensor& output)>;

/// Fills `tensors` with every layer's output. Passing the same vector again reuses its memory.
void run_float(const Network& network, std::vector<FloatTensor> inputs, std::vector<FloatTensor>& tensors,
               const FloatObserver& observe = {});

/// The two halves of one layer.
void run_before_activation(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output);
void apply_activation(const FloatLayer& layer, FloatTensor& output);

}  // namespace goldvec
