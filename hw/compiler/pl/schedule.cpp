#include "goldvec/hw/compiler/pl/schedule.hpp"

#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/hw/hls/accelerator.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/arena.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::pl {
namespace {

size_t words_of(Shape shape) { return shape.pixels() * ceil_div(shape.channels, kBlock); }

Blocks place_at(size_t first, Shape shape) {
  Blocks place;
  for (size_t word = 0; word < words_of(shape); word += shape.pixels())
    place.push_back(static_cast<uint32_t>(first + word));
  return place;
}

/// The 2x2 pool that alone reads a convolution, if it may come before the output stage. `last` is its last reader.
std::optional<int> fusable_pool(const Model& model, int index, int last) {
  const Layer& layer = model.layers[index];
  const auto reads_it = [&](const Layer& other) {
    return std::count(other.inputs.begin(), other.inputs.end(), index) > 0;
  };
  if (!layer.is(ops::conv) || last == model.size() ||
      std::count_if(model.layers.begin(), model.layers.end(), reads_it) != 1)
    return std::nullopt;
  const Layer& pool = model.layers[last];
  const auto halves = [](const WindowAxis& axis, int from, int to) {
    return axis.size == 2 && axis.stride == 2 && axis.pad_before == 0 && from == 2 * to;
  };
  const bool fits = pool.is(ops::maxpool) && halves(pool.window.y, layer.shape.height, pool.shape.height) &&
                    halves(pool.window.x, layer.shape.width, pool.shape.width) &&
                    int64_t{layer.window.y.extent(2)} * layer.window.x.extent(2) <= built_sizes().tile_cells;
  const std::optional<StandardStage> stage = StandardStage::match(layer.stage);
  const bool keeps_order = stage && stage->overflow != Overflow::wrap && stage->for_bytes().table.empty();
  return fits && keeps_order ? std::optional(last) : std::nullopt;
}

/// Whether a route's output is whole blocks of its inputs.
bool is_view(const Model& model, const Layer& layer) {
  const std::vector<Shape> shapes = model.input_shapes(layer);
  const auto is_whole = [&](Shape shape) { return shape.channels / layer.groups % kBlock == 0; };
  return layer.is(ops::route) && std::all_of(shapes.begin(), shapes.end() - (layer.groups == 1 ? 1 : 0), is_whole);
}

Blocks view_of(const Layer& route, std::span<const Blocks> places) {
  Blocks place;
  for (const int source : route.inputs) {
    const size_t count = places[source].size() / route.groups;
    const auto slice = std::span(places[source]).subspan(route.group * count, count);
    place.insert(place.end(), slice.begin(), slice.end());
  }
  return place;
}

/// Tensors follow the parameters, and share memory where their lives do not overlap. A view keeps its inputs alive.
void plan_memory(const Model& model, Schedule& schedule) {
  std::vector<int> last_reader = model.last_readers();
  for (int i = model.size() - 1; i > 0; --i) {
    if (!is_view(model, model.layers[i])) continue;
    for (const int source : model.layers[i].inputs) last_reader[source] = std::max(last_reader[source], last_reader[i]);
  }
  Arena arena;
  schedule.places.resize(model.size());
  const auto allocate = [&](int layer, int now, int until) {
    const Shape shape = model.layers[layer].shape;
    schedule.places[layer] = place_at(schedule.parameters.size() + arena.place(words_of(shape), now, until), shape);
  };
  allocate(0, 0, last_reader[0]);
  for (const Step& step : schedule.steps) {
    allocate(step.result, step.layer, last_reader[step.result]);
    if (step.result != step.layer) allocate(step.layer, step.layer, step.layer);
  }
  for (int i = 1; i < model.size(); ++i) {
    if (is_view(model, model.layers[i])) schedule.places[i] = view_of(model.layers[i], schedule.places);
  }
  schedule.memory_words = schedule.parameters.size() + arena.size();
}

}  // namespace

std::vector<RegisterWrite> changes(const std::optional<Registers>& from, const Registers& to) {
  std::vector<RegisterWrite> writes;
  for (int i = 0; i < kRegisterCount; ++i) {
    if (!from || from->words[i] != to.words[i]) writes.push_back({offset_of(i), to.words[i]});
  }
  return writes;
}

Schedule compile(const Model& model) {
  if (model.input_count() > 1)
    throw compiler::Unsupported(
        fmt::format("the accelerator's schedule takes one input, and this model has {}", model.input_count()));
  Schedule schedule;
  std::vector<std::optional<PackedLayer>> packed(model.size());
  std::vector<bool> fused(model.size());
  const std::vector<int> last_readers = model.last_readers();
  for (int i = 1; i < model.size(); ++i) {
    const Layer& layer = model.layers[i];
    if (fused[i] || is_view(model, layer)) continue;
    const int result = fusable_pool(model, i, last_readers[i]).value_or(i);
    fused[result] = true;
    schedule.steps.push_back({i, result});
    try {
      compiler::require_bytes(model, layer);
      if (layer.is(ops::conv) || layer.is(ops::maxpool))
        packed[i].emplace(model, layer, result != i, schedule.parameters);
    } catch (const compiler::Unsupported& reason) {
      throw compiler::Unsupported(fmt::format("the accelerator cannot run {} exactly: {}", layer.name, reason.what()));
    }
  }
  plan_memory(model, schedule);
  std::optional<Registers> current;
  for (Step& step : schedule.steps) {
    if (!packed[step.layer]) continue;
    const auto start_for = [&](int result) {
      Start start{packed[step.layer]->pass(schedule.places[model.layers[step.layer].inputs[0]], schedule.places[result],
                                           result != step.layer)};
      start.writes = changes(current, start.registers);
      return start;
    };
    step.start = start_for(step.result);
    current = step.start->registers;
    if (step.result == step.layer) continue;
    step.tap = start_for(step.layer);
    step.after_tap = changes(step.tap->registers, *current);
  }
  return schedule;
}

Schedule compile(const Model& model, const Layer& layer) {
  Schedule schedule;
  const PackedLayer packed(model, layer, false, schedule.parameters);
  schedule.memory_words = schedule.parameters.size();
  for (const Shape shape : {model.input_shapes(layer)[0], layer.shape}) {
    schedule.places.push_back(place_at(schedule.memory_words, shape));
    schedule.memory_words += words_of(shape);
  }
  Start start{packed.pass(schedule.places[0], schedule.places[1], false)};
  start.writes = changes(std::nullopt, start.registers);
  schedule.steps = {{1, 1, start}};
  return schedule;
}

}  // namespace goldvec::pl
