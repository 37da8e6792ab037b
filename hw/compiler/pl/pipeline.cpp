#include "goldvec/hw/compiler/pl/pipeline.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace goldvec::pl {
namespace {

/// The most that one taker gets, when what the modest ones leave is shared equally among the rest.
double fair_share(std::array<double, Pipeline::kStages> demands, double supply) {
  std::sort(demands.begin(), demands.end());
  for (size_t i = 0; i < demands.size(); ++i) {
    const double share = supply / static_cast<double>(demands.size() - i);
    if (demands[i] > share) return share;
    supply -= demands[i];
  }
  return demands.back();
}

}  // namespace

void Pipeline::step(Work cells, Work weights, int64_t array_cycles) {
  // The step before the last one had this half of the buffers.
  const size_t inputs_free = std::max<size_t>(tasks_[kArray].size(), 1) - 1;
  tasks_[kCells].push_back({cells, {0, 0, inputs_free, 0}});
  tasks_[kWeights].push_back({weights, {0, 0, inputs_free, 0}});
  tasks_[kArray].push_back({{array_cycles}, {tasks_[kCells].size(), tasks_[kWeights].size(), 0, sums_free_[0]}});
}

void Pipeline::store(Work work) {
  tasks_[kStore].push_back({work, {0, 0, tasks_[kArray].size(), 0}});
  sums_free_ = {sums_free_[1], tasks_[kStore].size()};
}

std::array<int64_t, Pipeline::kStages> Pipeline::busy() const {
  std::array<int64_t, kStages> totals{};
  for (size_t stage = 0; stage < kStages; ++stage) {
    for (const Task& task : tasks_[stage]) totals[stage] += task.work.cycles;
  }
  return totals;
}

int64_t Pipeline::cycles(double words_per_cycle) const {
  std::array<size_t, kStages> finished{};
  std::array<double, kStages> progress{};
  double now = 0;
  // Each turn runs until a task ends, since speeds change only then.
  while (finished[kStore] < tasks_[kStore].size()) {
    std::array<const Work*, kStages> running{};
    std::array<double, kStages> demands{};
    for (size_t stage = 0; stage < kStages; ++stage) {
      if (finished[stage] == tasks_[stage].size()) continue;
      const Task& task = tasks_[stage][finished[stage]];
      if (!std::equal(finished.begin(), finished.end(), task.after.begin(), std::greater_equal{})) continue;
      running[stage] = &task.work;
      demands[stage] = static_cast<double>(task.work.words) / std::max(static_cast<double>(task.work.cycles), 1.0);
    }
    const double share = fair_share(demands, words_per_cycle);
    const auto speed = [&](size_t stage) { return demands[stage] > share ? share / demands[stage] : 1; };
    std::array<double, kStages> left{};
    for (size_t stage = 0; stage < kStages; ++stage) {
      left[stage] = running[stage] == nullptr
                        ? std::numeric_limits<double>::infinity()
                        : (static_cast<double>(running[stage]->cycles) - progress[stage]) / speed(stage);
    }
    const size_t first = std::min_element(left.begin(), left.end()) - left.begin();
    now += left[first];
    for (size_t stage = 0; stage < kStages; ++stage) {
      if (running[stage] != nullptr) progress[stage] += left[first] * speed(stage);
    }
    progress[first] = 0;
    ++finished[first];
  }
  return std::llround(now);
}

}  // namespace goldvec::pl
