#pragma once

#include "goldvec/golden/targets/target.hpp"
#include "goldvec/hw/compiler/versal/design.hpp"

namespace goldvec {

/// Rejects a model that is no chain of dense layers.
std::vector<int> dense_widths(const Model& model);
inline versal::Design plan_model(const Model& model, const versal::DesignOptions& options) {
  return versal::plan(dense_widths(model), options);
}

/// `target`, running the design that `options` give for `model`. Only aie and hybrid take any but the default ones.
Target with_design(const Target& target, const Model& model, versal::DesignOptions options);

}  // namespace goldvec
