#pragma once

#include "goldvec/sim/quantize/layer_quantizer.hpp"

namespace goldvec {

/// Makes the parameters and the output stage of a layer that sums.
void quantize_sums(const LayerQuantizer& quantizer, Layer& layer);

}  // namespace goldvec
