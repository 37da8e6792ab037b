#include "goldvec/sim/engine/step.hpp"

#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec::engine {

std::unique_ptr<Step> make_step(const StepSource& source) {
  struct Maker {
    const Operator* op;
    std::unique_ptr<Step> (*make)(const StepSource&);
  };
  // The first that accepts a layer runs it.
  static constexpr std::array<Maker, 15> kMakers{{{&ops::conv, make_depthwise_conv},
                                                  {&ops::conv, make_winograd_conv},
                                                  {&ops::conv, make_direct_conv},
                                                  {&ops::maxpool, make_maxpool},
                                                  {&ops::avgpool, make_avgpool},
                                                  {&ops::add, make_add},
                                                  {&ops::route, make_route},
                                                  {&ops::reorg, make_reorg},
                                                  {&ops::upsample, make_upsample},
                                                  {&ops::shuffle, make_shuffle},
                                                  {&ops::lookup, make_lookup},
                                                  {&ops::mean, make_mean},
                                                  {&ops::mean_float32, make_mean},
                                                  {&ops::softmax, make_softmax},
                                                  {&ops::softmax_float32, make_softmax}}};
  for (const Maker& maker : kMakers) {
    if (maker.op != source.layer.op) continue;
    if (auto step = maker.make(source)) return step;
  }
  reject("layer {}: the fast engine has no {}; use the reference", source.layer.name, source.layer.op->name);
}

int tasks_for(int64_t cycles) {
  // Below this, waking another core costs more than it saves.
  constexpr int64_t kLeastCycles = 6000;
  return cycles < 2 * kLeastCycles ? 1 : static_cast<int>(std::min<int64_t>(cycles / kLeastCycles, thread_count()));
}

void parallel_ranges(int count, int tasks, const std::function<void(int, int)>& work) {
  tasks = std::min(tasks, count);
  if (tasks <= 1) return work(0, count);
  const auto start = [&](int64_t task) { return static_cast<int>(count * task / tasks); };
  parallel_for(tasks,
               [&](size_t task) { work(start(static_cast<int64_t>(task)), start(static_cast<int64_t>(task) + 1)); });
}

}  // namespace goldvec::engine
