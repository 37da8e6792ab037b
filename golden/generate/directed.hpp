#pragma once

#include "goldvec/golden/coverage/layer_cover.hpp"

namespace goldvec {

/// Makes inputs for one layer, solved for its weights, that close what `cover` has open. Only cases that close
/// something are kept. The same model and cover give the same cases.
std::vector<Case> direct_layer(const Model& model, int index, LayerCover& cover);

}  // namespace goldvec
