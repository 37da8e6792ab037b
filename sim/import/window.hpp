#pragma once

#include "goldvec/sim/import/importer.hpp"

namespace goldvec::importing {

/// The window over `input`. A dilated one gets its whole extent as its size.
Window window_over(Shape input, const Sliding& sliding);

/// From weights indexed filter, row, column and channel. Dilation spreads them apart with zeros.
Filters filters_of(const Constant& weights, std::array<int64_t, 2> dilation = {1, 1});

}  // namespace goldvec::importing
