#pragma once

#include "goldvec/sim/decode/decode.hpp"

namespace goldvec {

struct NmsRule {
  int64_t overlap;            ///< in fixed point
  int32_t distance_exponent;  ///< see Head
  /// The picture's size in the boxes' pixels. Darknet measures centre distances as fractions of it.
  int width;
  int height;
  bool joins_classes = false;  ///< as some boards do
};

/// That of a detector's heads, for a picture at that place in its input.
inline NmsRule nms_rule(const NetworkInfo& network, double overlap, Placement place) {
  return {static_cast<int64_t>(overlap * fixed::kOne), network.heads.back().distance_exponent, place.width,
          place.height};
}

/// Drops each detection that overlaps an earlier, kept one of its class.
void suppress(const NmsRule& rule, std::vector<Detection>& detections);

}  // namespace goldvec
