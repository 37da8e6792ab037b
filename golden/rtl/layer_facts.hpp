#pragma once

#include "goldvec/sim/graph/model.hpp"

namespace goldvec::rtl {

/// A fact about a layer that an interface file may put in a register.
struct LayerFact {
  std::string_view name;
  int64_t (*of)(const Model&, const Layer&);
};

std::span<const LayerFact> layer_facts();

}  // namespace goldvec::rtl
