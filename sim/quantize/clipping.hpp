#pragma once

#include "goldvec/sim/quantize/calibrate.hpp"
#include "goldvec/sim/quantize/options.hpp"

namespace goldvec {

/// From this width on, a tensor covers more than calibration saw.
inline constexpr int kRoomyBits = 14;

/// The range that each channel of a layer's output should cover, after its activation. Unless `may_clip`, it holds
/// every value that was seen.
std::vector<Range> choose_ranges(const FloatLayer& layer, std::span<const Distribution> channels, size_t inputs_seen,
                                 Symmetry symmetry, int bits, bool may_clip);

}  // namespace goldvec
