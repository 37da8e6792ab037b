#include "goldvec/sim/engine/schedule.hpp"

#include <map>
#include <numeric>

#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/arena.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::engine {
namespace {

bool halves_both_sides(const Layer& layer) {
  const auto halves = [](WindowAxis axis) { return axis.size == 2 && axis.stride == 2 && axis.pad_before == 0; };
  return layer.is(ops::maxpool) && halves(layer.window.y) && halves(layer.window.x);
}

std::vector<Schedule::Entry> list_entries(const Model& model, std::span<const std::unique_ptr<PreparedLayer>> steps) {
  const std::vector<int> last_reader = model.last_readers();
  std::vector<int> holder(model.size());
  std::iota(holder.begin(), holder.end(), 0);
  std::vector<Schedule::Entry> entries;
  for (int i = model.input_count(); i < model.size(); ++i) {
    const Layer& layer = model.layers[i];
    if (layer.is(ops::route) && layer.inputs.size() == 1 && layer.groups == 1 && last_reader[i] < model.size()) {
      holder[i] = holder[layer.inputs[0]];
      continue;
    }
    const bool fused = last_reader[i] == i + 1 && i + 1 < model.size() && halves_both_sides(model.layers[i + 1]) &&
                       steps[i]->can_pool();
    Schedule::Entry& entry = entries.emplace_back(Schedule::Entry{i, fused ? i + 1 : i, {}});
    for (const int source : layer.inputs) entry.inputs.push_back(holder[source]);
    i = entry.result;
  }
  return entries;
}

}  // namespace

Schedule plan_schedule(const Model& model, std::span<const std::unique_ptr<PreparedLayer>> steps) {
  Schedule schedule{list_entries(model, steps), std::vector<size_t>(model.size(), Schedule::kOutside)};
  std::vector<int> last_step(model.size());
  for (const Schedule::Entry& entry : schedule.entries) {
    for (const int source : entry.inputs) last_step[source] = entry.step;
  }
  const auto bytes = [&](int index) {
    const Layer& layer = model.layers[index];
    return round_up<size_t>(layer.shape.size() * layer.storage().bytes, 64);
  };
  Arena arena;
  for (const Schedule::Entry& entry : schedule.entries) {
    if (!model.is_output(entry.result))
      schedule.offsets[entry.result] =
          arena.place(bytes(entry.result), entry.step, std::max(entry.step, last_step[entry.result]));
  }
  schedule.arena_bytes = arena.size();
  return schedule;
}

}  // namespace goldvec::engine
