#pragma once

#include "goldvec/golden/check/layer_judge.hpp"

namespace goldvec {

/// Compares a device's outputs with the golden ones case by case, then finds the causes. Co-simulation and the
/// comparison of dumps differ only in where the outputs come from.
class Judge {
 public:
  /// `results` has an entry for each layer to report on.
  Judge(const VectorFile& vectors, Feed feed, const std::map<int, LayerResult>& results);

  /// `observed` has an entry for each layer; it may hold layers that only feed the reported ones. `golden` needs the
  /// tensors that were observed, those that were observed as sums, and all that lie between.
  void add_case(size_t case_index, const Case& golden, std::span<const ObservedLayer> observed);

  /// Whether an event of a stack in which this layer is wrong should go through add_case.
  bool wants_wrong_events(int layer, Shown part);
  /// Counts events that do not.
  void add_counted(CaseRange events, int layer, Shown part, const Tensor& expected, const Tensor& actual,
                   const Layout& layout);
  /// Says of such events that some of their layers were counted.
  void count_cases(CaseRange events, std::span<const int> layers);

  Report finish(const std::string& subject);

 private:
  struct Judges {
    LayerJudge output;
    LayerJudge sums;
    bool is_on_device;
    int64_t cases = 0;

    LayerJudge& of(Shown part) { return part == Shown::sums ? sums : output; }
  };

  /// Whether a layer shows what the device does: an input does only if nothing else is checked.
  bool is_of_device(int layer) const;

  const Model& model_;
  Feed feed_;
  Spool spool_;
  std::map<int, Judges> judges_;
  int64_t cases_ = 0;
};

LayerResult start_result(const Layer& layer, std::string_view ran_on);

}  // namespace goldvec
