#pragma once

#include <optional>
#include <span>

#include "goldvec/sim/tensor/number_format.hpp"

namespace goldvec {

/// A weight, and how many steps its input can take from its lowest value.
struct FreeTerm {
  int64_t weight;
  int64_t steps;
};

/// Finds for each term a count of steps, such that base + the sum of weight * count lies in a wanted range.
class SumSolver {
 public:
  SumSolver(int64_t base, std::vector<FreeTerm> terms);

  /// Whether a failure of solve() proves that there is no solution. Long or wide sums are searched, not exhausted.
  bool is_exhaustive() const { return coarse_.empty(); }

  /// The least and the greatest sum.
  Bound reach() const { return {least_, wrapping_add(least_, wrapping_add(span_of(coarse_), span_of(fine_)))}; }

  std::optional<std::vector<int64_t>> solve(Bound wanted) const;

 private:
  using Bits = std::vector<uint64_t>;
  /// Some of one term's steps, with the magnitude of its weight.
  struct Share {
    size_t term;
    int64_t weight;
    int64_t steps;
  };

  void list_fine_sums();
  bool solve_pair(Bound wanted, std::vector<int64_t>& counts) const;
  bool solve_fine(Bound wanted, std::vector<int64_t>& counts) const;
  static int64_t span_of(std::span<const Share> shares);

  /// Each term is counted from the end that gives the least sum, so that all weights are positive.
  int64_t least_;
  std::vector<FreeTerm> terms_;
  /// The large weights are set greedily; a few steps of the small ones, exactly.
  std::vector<Share> coarse_, fine_;
  /// reachable_[i] has a bit for each sum of the first i fine shares. Not built for two, which are enumerated.
  std::vector<Bits> reachable_;
};

}  // namespace goldvec
