// The layers that run at any width.
#pragma once

#include "goldvec/sim/engine/prepared_layer.hpp"

namespace goldvec::engine {

/// Null unless the layer has one group, inputs of up to 16 bits, and products that are neither shifted nor saturated.
std::unique_ptr<PreparedLayer> make_plane_conv(const LayerSource& source);
/// Any convolution, average pool or add, with any accumulator.
std::unique_ptr<PreparedLayer> make_product_sums(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_wide_maxpool(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_wide_lookup(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_softmax(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_argmax(const LayerSource& source);
/// For an operator that has nothing tuned: its own definition, element by element.
std::unique_ptr<PreparedLayer> make_from_definition(const LayerSource& source);

}  // namespace goldvec::engine
