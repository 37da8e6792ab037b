#pragma once

#include "goldvec/sim/graph/network.hpp"

namespace goldvec {

/// The head that turns this layer's logits into boxes, if nothing else reads them; else null.
const Head* sole_box_head(const Network& network, int layer);

/// Limits each logit to where decoding can still tell it from its neighbours. Background cells reach -80 and beyond,
/// and a range that covered those would leave steps too coarse for a box's size.
FloatTensor limit_to_decoded_range(const Head& head, FloatTensor logits);

}  // namespace goldvec
