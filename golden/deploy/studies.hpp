#pragma once

#include "goldvec/golden/support/table.hpp"

namespace goldvec {

struct Studies {
  Rendering rendering;
  std::string page;  ///< self-contained HTML, with a chart for each
};

/// The studies of Ma et al., "Design Rules for Extreme-Edge Scientific Computing on AI Engines", from our model.
Studies redraw_studies();

}  // namespace goldvec
