#pragma once

#include "goldvec/sim/quantize/calibrate.hpp"
#include "goldvec/sim/quantize/options.hpp"

namespace goldvec {

/// The zero point and per-channel scales that cover `ranges` with the least relative waste.
Quantization cover(std::span<const Range> ranges, const Arithmetic& arithmetic);

/// Every tensor's quantization. Tensors joined by layers that move bytes agree, so those layers need no arithmetic.
std::vector<Quantization> choose_scales(const Network& network, const Ranges& ranges, size_t inputs_seen,
                                        const Arithmetic& arithmetic);

}  // namespace goldvec
