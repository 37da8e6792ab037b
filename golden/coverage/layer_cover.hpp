#pragma once

#include "goldvec/golden/coverage/goals.hpp"
#include "goldvec/golden/faults/replay.hpp"
#include "goldvec/vectors/case.hpp"

namespace goldvec {

/// A corner that vectors should reach, or a fault that they should catch.
struct CoverItem {
  std::string name;
  int64_t hits = 0;          ///< elements for a corner; 1 for a caught fault
  std::string impossible{};  ///< why no input can hit it, if that is proven

  bool is_open() const { return hits == 0 && impossible.empty(); }
};

enum class Corner { positive_tie, negative_tie, high_rail, low_rail, lowest_input, border, bound };
constexpr auto names(Corner) {
  return name_list("positive_tie", "negative_tie", "high_rail", "low_rail", "lowest_input", "border", "bound");
}

struct LayerCoverage {
  std::string name;
  std::vector<CoverItem> corners;  ///< in the order of Corner
  std::vector<CoverItem> faults;
  int64_t largest_sum = 0;  ///< magnitudes: the largest seen, and the proven bound
  int64_t bound = 0;
};

/// Tracks what a set of cases covers in one layer. Keeps a reference to the model.
class LayerCover {
 public:
  LayerCover(const Model& model, int index);

  /// Of one case, or of several events. Returns whether that closed anything that was open.
  bool observe(const Case& item);

  /// For each open item that depends on the accumulator alone, finds sums that would close it or proves that there
  /// are none. Returns the former.
  std::vector<GoalSearch> search_open_goals();

  /// The open faults that change the sums themselves.
  std::vector<SumRule> open_sum_rules() const;

  const LayerCoverage& coverage() const { return coverage_; }

 private:
  /// `catches` sees a case's replay and golden output.
  struct Check {
    std::function<bool(Replay&, const Tensor&)> catches;
    std::optional<Behaviour> behaviour{};
  };

  void add_replayed_faults();
  void add_output_faults();
  void observe_events(const Case& events);
  void replay_open_faults(const Case& item, Replay& replay);
  /// The inputs and the sums may hold several events.
  void count_corners(const Inputs& inputs, const Tensor& all_sums);
  CoverItem& corner(Corner which) { return coverage_.corners[static_cast<size_t>(which)]; }
  SumGoal goal_of(Corner which) const;
  SumRanges sums_with_ties(int channel, Bound side) const;
  /// For a fault that only breaks ties otherwise.
  SumRanges ties_changed_by(const Behaviour& behaviour, int channel, Bound bound) const;
  SumRanges sums_changed_by(const Behaviour& behaviour, int channel, Bound bound) const;

  const Model& model_;
  const Layer& layer_;
  int index_;
  std::vector<Bound> bounds_;
  Behaviour right_, ties_up_, ties_down_;
  std::optional<size_t> overflow_place_;  ///< among the steps
  Bound unsaturated_;                     ///< what that step leaves as it is
  LayerCoverage coverage_;
  size_t events_replayed_ = 0;
  std::vector<Check> checks_;  ///< one per fault
};

}  // namespace goldvec
