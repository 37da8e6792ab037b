#pragma once

#include "goldvec/golden/coverage/layer_cover.hpp"
#include "goldvec/golden/support/table.hpp"

namespace goldvec {

/// `reasons` adds to the text why each fault that is left out cannot change its layer. The JSON always has them.
Rendering render_coverage(std::span<const LayerCoverage> layers, bool reasons);

}  // namespace goldvec
