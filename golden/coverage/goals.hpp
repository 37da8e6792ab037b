#pragma once

#include "goldvec/golden/coverage/solver.hpp"
#include "goldvec/golden/faults/fault.hpp"

namespace goldvec {

/// Ranges of one channel's accumulator.
struct SumRanges {
  std::vector<Bound> ranges;
  bool complete = true;  ///< false if the search stopped early, so that there may be others
};

/// Something that depends on a channel's accumulator alone: the sums within the channel's bound that achieve it.
using SumGoal = std::function<SumRanges(int channel, Bound bound)>;

/// One channel's output stage, or another function with the same promise about its results.
using StepFunction = std::function<StageResult(int64_t)>;

/// Keeps a reference to `behaviour`.
inline StepFunction step_function(const Behaviour& behaviour, int channel) {
  return [&behaviour, channel](int64_t sum) { return behaviour.result(channel, sum); };
}

/// The sums for which two stages store different outputs. Bisection finds them all, unless they have too many steps.
SumRanges differing_sums(const StepFunction& first, const StepFunction& second, Bound bound);

/// Sets the inputs under one output element so that its accumulator lands in a wanted range.
class WindowSolver {
 public:
  /// `free_terms` are solved for. `fixed_sum` is what the others add up to.
  WindowSolver(const Layer& layer, std::vector<Term> free_terms, std::vector<NumberFormat> formats,
               int64_t fixed_sum = 0);

  /// Whether a failure to solve for these ranges proves that they cannot be reached.
  bool is_exhaustive(std::span<const Bound> ranges) const;

  /// The value for each term, for the first of `ranges` that can be reached.
  std::optional<std::vector<std::pair<Term, int64_t>>> solve(std::span<const Bound> ranges) const;

 private:
  std::vector<Term> terms_;
  std::vector<NumberFormat> formats_;
  Accumulator accumulator_;
  SumSolver solver_;
};

/// The outputs of channel 0 whose windows have taps that no other's all have. Another window reaches only some of their
/// sums. There is one, unless the input is smaller than the window.
std::vector<Position> fullest_windows(const Model& model, const Layer& layer);

/// The outcome of searching all of a layer's channels for a goal.
struct GoalSearch {
  std::optional<Position> at{};  ///< an output at which some input achieves it
  std::vector<Bound> ranges{};   ///< on its channel
  std::string impossible{};      ///< why no input can; empty if one can, or if that is not proven
  /// In a product of two tensors, what the second must hold for each term, less its zero point.
  std::vector<int64_t> factors{};
};

/// The terms with these factors as their weights, if there are any.
std::vector<Term> with_factors(std::vector<Term> terms, std::span<const int64_t> factors);

/// `what` completes "no sum ...".
GoalSearch search_goal(const Model& model, const Layer& layer, std::span<const Bound> bounds, const SumGoal& goal,
                       std::string_view what);

}  // namespace goldvec
