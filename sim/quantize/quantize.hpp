#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/quantize/calibrate.hpp"
#include "goldvec/sim/quantize/options.hpp"

namespace goldvec {

/// Measures the float network on `calibration` and returns its validated integer model. With no samples, generated
/// pictures set the ranges and nothing is fitted to them.
Model quantize(const Network& network, const Samples& calibration, const QuantizeOptions& options = {});

}  // namespace goldvec
