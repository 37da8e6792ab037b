// Where two adjacent products of a convolution can leave 16 bits, as vpmaddubsw adds them.
#pragma once

#include "goldvec/golden/coverage/goals.hpp"

namespace goldvec {

struct SaturatingPair {
  Position output;
  size_t first;  ///< the place of its first weight in the filter
  int sign;      ///< of the limit that it passes
};

/// All such pairs, but those that saturate only while the output cannot move. If there is none, no input shows the
/// fault.
std::vector<SaturatingPair> visible_saturating_pairs(const Model& model, const Layer& layer);

/// Sets one window of a layer's input so that a pair's saturation changes the output. Keeps references to all its
/// arguments.
class PairSaturator {
 public:
  PairSaturator(const Model& model, const Layer& layer, const SumRule& rule, Tensor& input);

  /// Drives the pair as far past its limit as it goes, and solves the rest of the window for the edge of a step.
  /// Returns whether the output then differs.
  bool show(const SaturatingPair& pair);

 private:
  size_t place_in_filter(const Term& term, Position output) const;
  int64_t sum(const SumRule& rule, Position output) const;

  const Model& model_;
  const Layer& layer_;
  const SumRule& rule_;
  Tensor& input_;
  std::vector<Bound> bounds_;
};

}  // namespace goldvec
