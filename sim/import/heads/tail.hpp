// A detector's tail is what turns its last convolutions into boxes. These read a draft of the whole file in float.
#pragma once

#include "goldvec/sim/graph/network.hpp"

namespace goldvec::importing {

/// The layers of each grid, finest first.
using Grids = std::vector<std::vector<int>>;

/// The convolutions at which the tail starts. Empty if it reads anything else.
Grids last_convolutions(const Network& draft);

/// The same for outputs that are at most rearranged, or have been through a sigmoid. They keep the outputs' order.
Grids layers_behind_outputs(const Network& draft);

/// The file's name for the tensor at which to stop, so as to keep such a layer with its bias and its quantizer.
std::string tensor_to_stop_at(const Network& draft, int layer);

/// The last layer that stands for the same tensor.
int with_bias_and_quantizer(const Network& draft, int layer);

/// Whether the file's own output is quantized.
bool ends_in_quantizer(const Network& draft, int output);

/// Computes the layers that `wanted` depend on, from the tensors that are given.
void run_tail(const Network& draft, std::span<const int> wanted, std::vector<FloatTensor>& tensors);

}  // namespace goldvec::importing
