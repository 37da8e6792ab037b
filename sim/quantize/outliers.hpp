#pragma once

#include "goldvec/sim/image/samples.hpp"

namespace goldvec {

/// Limits rare values that lie far beyond all the others, such as a -999 that marks a missing measurement, to the
/// largest of those others. One of them would otherwise set every layer's range. A note says what was done.
Samples with_outliers_limited(const Network& network, Samples samples);

}  // namespace goldvec
