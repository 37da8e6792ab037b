#pragma once

#include "goldvec/sim/graph/network.hpp"

namespace goldvec {

/// A network with only its input.
Network start_network(Shape input);

/// Checks a layer against its inputs, gives it its shape and appends it. Weights, if it has any yet, are checked too.
/// With no inputs it reads the last layer, and with no name it gets its number and operator. Returns its index.
int append_layer(Network& network, FloatLayer layer);

/// Checks that a head fits its layer and the other heads.
void append_head(Network& network, Head head);

/// Anchors and other real factors, as a Head holds them.
int32_t to_head_units(double value);

/// (filter, row, column, channel within the group) for a convolution.
std::array<size_t, 4> weight_shape(const Network& network, const FloatLayer& layer);

}  // namespace goldvec
