#pragma once

#include "goldvec/golden/report/chart.hpp"
#include "goldvec/golden/support/table.hpp"
#include "goldvec/hw/compiler/versal/design.hpp"

namespace goldvec {

Rendering render_design(const versal::Design& design, versal::Strategy strategy);

/// Each distinct layer's DSPs against its interval in the PL, with its LARE.
Chart lare_chart(const versal::Design& design, versal::Strategy strategy);

/// The fitted parameters, and each family's error when it is held out.
Rendering render_fit(std::span<const aie_ml::Measurement> measurements);

}  // namespace goldvec
