#pragma once

#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/graph/model.hpp"

namespace goldvec::rtl {

/// A fact about a layer that an interface file may put in a register.
struct LayerFact {
  std::string_view name;
  int64_t (*of)(const Model&, const Layer&);
};

std::span<const LayerFact> layer_facts();

/// The constants that an interface file names; empty for a layer that does not sum. Throws compiler::Unsupported for
/// another list of steps.
StandardStage standard_stage(const Layer& layer);

}  // namespace goldvec::rtl
