#pragma once

#include "goldvec/golden/support/table.hpp"
#include "goldvec/sim/accuracy/analysis.hpp"

namespace goldvec {

/// Per class and overall, beside the float network's if `real` is not null.
Rendering render_scores(const Scores& scores, const Scores* real, std::string_view noun = "picture");

Rendering render_analysis(std::span<const LayerAnalysis> layers);

Rendering render_shortcuts(std::span<const Shortcut> shortcuts);

}  // namespace goldvec
