#pragma once

#include "goldvec/sim/arithmetic/rounding.hpp"
#include "goldvec/sim/engine/kernels/kernels.hpp"

namespace goldvec::engine {

/// The engine rounds by adding before a flooring shift, where the reference looks at the remainder.
inline RoundingTerms rounding_terms(Rounding rule) {
  constexpr std::array<RoundingTerms, 10> kInOrderOfRules{{
      {0, 0, 0, 0, 0},    // floor
      {2, 2, -1, -1, 0},  // ceil
      {0, 2, 0, -1, 0},   // toward_zero
      {2, 0, -1, 0, 0},   // away_from_zero
      {1, 1, 0, 0, 0},    // half_up
      {1, 1, -1, -1, 0},  // half_down
      {1, 1, 0, -1, 0},   // half_away
      {1, 1, -1, 0, 0},   // half_to_zero
      {1, 1, -1, -1, 1},  // half_even
      {1, 1, 0, 0, -1},   // half_odd
  }};
  return kInOrderOfRules.at(static_cast<size_t>(rule));
}

}  // namespace goldvec::engine
