#pragma once

#include "goldvec/sim/graph/network.hpp"

namespace goldvec {

/// A layer's logits, without what decoding would not tell apart. Absent unless a box head alone reads the layer.
std::optional<FloatTensor> limited_to_decoded_range(const Network& network, int layer, const FloatTensor& logits);

/// For each channel of a box head's layers in turn, the first one that should share its scale. Calibration pictures
/// show only some classes, and the others need room to score as high.
std::vector<int> channels_of_one_kind(const Head& head, Shape grid);

}  // namespace goldvec
