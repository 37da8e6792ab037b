#pragma once

#include "goldvec/sim/arithmetic/accumulator.hpp"
#include "goldvec/sim/graph/network.hpp"
#include "goldvec/sim/image/input_spec.hpp"
#include "goldvec/sim/quantize/options.hpp"

namespace goldvec {

/// What the options ask of one layer.
struct LayerWidths {
  int output_bits = 8;
  int weight_bits = 8;
  Accumulator accumulator{};
};

/// One for each layer. Tensors that must share a format get the width that was asked for any of them by name.
std::vector<LayerWidths> choose_widths(const Network& network, const QuantizeOptions& options);

/// Whether an add only sums its inputs' integers, so that they need its own format.
bool is_plain_add(const FloatLayer& layer, const Arithmetic& arithmetic);

/// What inputs must fit that are to calibrate the network under those options.
InputSpecs calibration_specs(const Network& network, const QuantizeOptions& options,
                             std::optional<InputAs> stated = {});

}  // namespace goldvec
