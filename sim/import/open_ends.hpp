// Grids for the inputs and outputs that a quantized file leaves in float. Their scales are powers of two, so that
// float arithmetic on them stays exact.
#pragma once

#include "goldvec/sim/image/samples.hpp"
#include "goldvec/sim/import/sums.hpp"

namespace goldvec::importing {

/// The finest signed grid that holds magnitudes up to `reach`.
Grid grid_reaching(double reach, int bits = 8);

/// The width of an open output that follows values of over 8 bits: all that a float32 holds.
inline constexpr int kWideOpenBits = 24;

/// Covers the samples, or -8..8 if there are none.
Grid input_grid(const Model& model, int input, const Samples& samples);

/// Covers what the samples give, or all that any input could if there are none. `sums` reads layers of `model`.
Grid output_grid(const Model& model, const Sums& sums, const Samples& samples);

/// A float network with no layers, which prepares inputs as `model` does.
Network inputs_alone(const Model& model);

}  // namespace goldvec::importing
