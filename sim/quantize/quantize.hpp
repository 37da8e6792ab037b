#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/quantize/calibrate.hpp"
#include "goldvec/sim/quantize/options.hpp"

namespace goldvec {

/// Measures the float network on `calibration` and returns its validated integer model. With no samples, generated
/// pictures set the ranges and nothing is fitted to them. What the user should know of the samples is added to `notes`.
Model quantize(const Network& network, const Samples& calibration, const QuantizeOptions& options = {},
               std::vector<std::string>* notes = nullptr);

}  // namespace goldvec
