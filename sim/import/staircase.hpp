#pragma once

#include "goldvec/sim/import/sums.hpp"

namespace goldvec::importing {

/// A quantized function of one channel's sums, as the sums at which it changes.
struct Staircase {
  std::vector<int64_t> thresholds;  ///< in rising order
  std::vector<int64_t> levels;      ///< below the first threshold, and then from each one on

  /// The curve takes the real value of a sum. It may turn, but is taken to be smooth between multiples of 1/32.
  Staircase(const Sums& sums, int channel, Bound bound, const FloatCurve& curve, const Grid& output);
};

}  // namespace goldvec::importing
