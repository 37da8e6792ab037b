#pragma once

#include "goldvec/sim/quantize/layer_quantizer.hpp"

namespace goldvec {

/// Makes symmetric weights in [-127, 127], with the input's per-channel scales folded in, and their output stage.
void quantize_convolution(const LayerQuantizer& quantizer, Layer& layer);

}  // namespace goldvec
