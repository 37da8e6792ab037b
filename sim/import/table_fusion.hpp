#pragma once

#include "goldvec/sim/import/draft.hpp"

namespace goldvec::importing {

/// Folds each lookup of one byte into the table of the layer that makes that byte, where nothing else reads it.
/// So an imported activation costs no layer, and runs where its convolution runs.
void fuse_tables(Draft<Model>& draft);

}  // namespace goldvec::importing
