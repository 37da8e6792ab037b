#pragma once

#include "goldvec/sim/quantize/calibrate.hpp"
#include "goldvec/sim/quantize/options.hpp"

namespace goldvec {

/// The range that each channel of a layer's output should cover, after its activation. Unless `may_clip`, it holds
/// every value that was seen.
std::vector<Range> choose_ranges(const FloatLayer& layer, std::span<const Distribution> channels, size_t inputs_seen,
                                 Symmetry symmetry, bool may_clip);

}  // namespace goldvec
