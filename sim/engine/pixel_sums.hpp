// The layers that sum without weights of their own, a pixel at a time.
#pragma once

#include "goldvec/sim/engine/prepared_layer.hpp"

namespace goldvec::engine {

/// For layers of which is_byte_layer() holds.
std::unique_ptr<PreparedLayer> make_byte_mul(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_byte_bilinear(const LayerSource& source);

/// Null unless the sums are exact.
std::unique_ptr<PreparedLayer> make_wide_mul(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_wide_matmul(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_wide_bilinear(const LayerSource& source);

std::unique_ptr<PreparedLayer> make_float_bilinear(const LayerSource& source);

}  // namespace goldvec::engine
