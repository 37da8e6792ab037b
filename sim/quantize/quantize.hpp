#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/quantize/calibrate.hpp"
#include "goldvec/sim/quantize/options.hpp"

namespace goldvec {

/// Measures the float network on `calibration` and returns its validated integer model.
Model quantize(const Network& network, const CalibrationSet& calibration,
               const Arithmetic& arithmetic = kArithmetics[0]);

}  // namespace goldvec
