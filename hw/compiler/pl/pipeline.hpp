#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace goldvec::pl {

/// One loop of a stage.
struct Work {
  int64_t cycles = 0;  ///< if DDR never keeps it waiting
  int64_t words = 0;   ///< that it moves to or from DDR, at an even pace
};

/// The times of four stages that pass double buffers along: cells and weights to the array, and sums to the store.
class Pipeline {
 public:
  static constexpr size_t kStages = 4;

  /// Work that needs no buffer.
  void load_constants(Work work) { tasks_[kWeights].push_back({work}); }
  void prepare_store(int64_t cycles) { tasks_[kStore].push_back({{cycles}}); }

  void step(Work cells, Work weights, int64_t array_cycles);
  /// Ends a job.
  void store(Work work);

  /// Cycles of work in the order of the stages above.
  std::array<int64_t, kStages> busy() const;

  /// From start to end. Stages that together want more than `words_per_cycle` get equal shares, and slow down.
  int64_t cycles(double words_per_cycle = std::numeric_limits<double>::infinity()) const;

 private:
  enum Stage { kCells, kWeights, kArray, kStore };

  struct Task {
    Work work;
    /// How many of its tasks each stage must have finished first.
    std::array<size_t, kStages> after{};
  };

  std::array<std::vector<Task>, kStages> tasks_;
  /// The store's tasks up to the one that frees each half of the sums, the older first.
  std::array<size_t, 2> sums_free_{};
};

}  // namespace goldvec::pl
