#pragma once

#include <optional>

#include "goldvec/sim/arithmetic/output_stage.hpp"

namespace goldvec {

/// Finds bytes u[i] in 0..255 such that base + the sum of weights[i] * u[i] lies in a wanted range.
class SumSolver {
 public:
  SumSolver(int64_t base, std::vector<int64_t> weights);

  /// Whether a failure of solve() proves that there is no solution. Long sums are searched, not exhausted.
  bool is_exhaustive() const { return coarse_.empty(); }

  /// The least and the greatest sum.
  Bound reach() const { return {least_, least_ + span_of(coarse_) + span_of(fine_)}; }

  std::optional<std::vector<uint8_t>> solve(Bound wanted) const;

 private:
  using Bits = std::vector<uint64_t>;

  bool solve_fine(int64_t low, int64_t high, std::vector<uint8_t>& steps) const;
  int64_t span_of(std::span<const size_t> terms) const;

  /// Each term is counted from the end that gives the least sum, so that all weights are positive.
  int64_t least_;
  std::vector<int64_t> weights_;
  /// The large weights are set greedily; the small ones, exactly.
  std::vector<size_t> coarse_, fine_;
  /// reachable_[i] has a bit for each sum of the first i fine terms. Not built for two terms, which are enumerated.
  std::vector<Bits> reachable_;
};

}  // namespace goldvec
