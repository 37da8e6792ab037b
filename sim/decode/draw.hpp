#pragma once

#include "goldvec/sim/decode/decode.hpp"
#include "goldvec/sim/image/image.hpp"

namespace goldvec {

/// Draws each box with its class and score.
void draw_detections(const NetworkInfo& network, std::span<const Detection> detections, Image& image);

}  // namespace goldvec
