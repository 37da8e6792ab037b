// Both searches go layer by layer, and keep the quickest way to reach each state.

#include "goldvec/hw/compiler/versal/search.hpp"

#include <map>
#include <memory>

#include "goldvec/sim/support/integers.hpp"

namespace goldvec::versal {
namespace {

using aie_ml::Tiling;
using aie_ml::Timing;

/// The last of a chain of choices.
struct Path {
  double latency = 0;
  PlacedLayer layer{};
  std::shared_ptr<const Path> before{};
};
using Way = std::shared_ptr<const Path>;

template <class State>
void offer(std::map<State, Way>& ways, const State& state, const Way& before, const PlacedLayer& layer,
           double latency) {
  Way& best = ways[state];
  if (!best || before->latency + latency < best->latency)
    best = std::make_shared<Path>(Path{before->latency + latency, layer, before});
}

template <class State>
std::vector<PlacedLayer> quickest(const std::map<State, Way>& ways) {
  Way way;
  for (const auto& entry : ways) way = !way || entry.second->latency < way->latency ? entry.second : way;
  std::vector<PlacedLayer> layers;
  for (; way && way->before; way = way->before) layers.insert(layers.begin(), way->layer);
  return layers;
}

/// Latency and interval, with those of a crossing after the layer.
std::pair<double, double> cost_of(const Timing& timing, const PlacedLayer& layer, bool entry, bool crosses) {
  const int batch = layer.whole.rows;
  const double crossing = crosses ? crossing_cycles(batch, layer.whole.outputs) : 0;
  if (!layer.fabric)
    return {timing.latency_of(layer, entry) + timing.band * layer.band + crossing,
            std::max(timing.interval_of(layer), crossing)};
  // The array starts only once it has the whole batch.
  const double gathering = crosses ? std::max(crossing, (batch - 1) * layer.fabric->interval) : 0;
  return {layer.fabric->latency + gathering, std::max(batch * layer.fabric->interval, crossing)};
}

/// Those within `interval` that no smaller tiling matches.
std::vector<Tiling> worthwhile(const Choices& choices, double interval, const Timing& timing, bool entry) {
  std::vector<std::pair<double, Tiling>> timed;
  for (const Tiling& tiling : choices.tilings) {
    if (timing.interval_of({choices.whole, tiling}) <= interval)
      timed.emplace_back(timing.latency_of({choices.whole, tiling}, entry), tiling);
  }
  std::stable_sort(timed.begin(), timed.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Tiling> kept;
  for (const auto& entry_timed : timed) {
    const Tiling& tiling = entry_timed.second;
    if (std::none_of(kept.begin(), kept.end(), [&](const Tiling& quicker) {
          return quicker.columns <= tiling.columns && quicker.rows <= tiling.rows;
        }))
      kept.push_back(tiling);
  }
  return kept;
}

}  // namespace

std::vector<Tiling> legal_tilings(aie_ml::Slice whole, std::span<const aie_ml::Mmul> mmuls, int columns, int rows) {
  std::vector<Tiling> tilings;
  for (const aie_ml::Mmul mmul : mmuls) {
    for (int i = 0; i < std::min(columns, ceil_div(whole.inputs, 16)) * rows; ++i) {
      const Tiling tiling{1 + i / rows, 1 + i % rows, mmul};
      if (objection_to(whole, tiling).empty()) tilings.push_back(tiling);
    }
  }
  return tilings;
}

double crossing_cycles(int batch, int width) { return kCyclesPerPlCycle * ceil_div(batch * width, 16); }

std::vector<PlacedLayer> partition(std::span<const Choices> choices, double interval, const Timing& timing,
                                   int64_t dsps) {
  // Whether the next layer is in the PL, whether the last one was, and the DSPs used.
  using State = std::tuple<bool, bool, int64_t>;
  std::map<State, Way> ways{{{false, true, 0}, std::make_shared<Path>()}, {{true, true, 0}, std::make_shared<Path>()}};
  for (const Choices& layer : choices) {
    std::array<std::vector<PlacedLayer>, 2> by_side;
    const std::vector<Tiling> tilings = worthwhile(layer, interval, timing, false);
    if (!tilings.empty()) by_side[0] = {{{layer.whole, tilings[0]}}};
    for (const FabricPoint& point : layer.points) by_side[1].push_back({{layer.whole, {}}, point});
    std::map<State, Way> next;
    std::map<std::pair<bool, bool>, double> least;
    for (const auto& [state, way] : ways) {
      const auto [in_pl, entry, used] = state;
      // States come in order of DSPs, so one that is no quicker than an earlier one is of no use.
      const auto [known, is_first] = least.try_emplace({in_pl, entry}, way->latency);
      if (!is_first && known->second <= way->latency) continue;
      known->second = way->latency;
      for (const PlacedLayer& option : by_side.at(in_pl ? 1 : 0)) {
        const int64_t total = used + (in_pl ? option.fabric->dsps : 0);
        for (const bool crosses : {false, true}) {
          const auto [latency, pace] = cost_of(timing, option, entry, crosses);
          if (total <= dsps && pace <= interval && !(crosses && &layer == &choices.back()))
            offer(next, {in_pl != crosses, in_pl, total}, way, option, latency);
        }
      }
    }
    ways = std::move(next);
  }
  return quickest(ways);
}

bool place(std::span<const Choices> choices, double interval, const Timing& timing, const DesignOptions& room,
           std::vector<PlacedLayer>& layers) {
  // The band, its lowest row, its height so far, and its next free column.
  using State = std::array<int, 4>;
  std::map<State, Way> ways{{{}, std::make_shared<Path>()}};
  for (size_t i = 0; i < layers.size(); ++i) {
    const bool entry = i == 0 || layers[i - 1].fabric;
    const std::vector<Tiling> tilings =
        layers[i].fabric ? std::vector<Tiling>{} : worthwhile(choices[i], interval, timing, entry);
    std::map<State, Way> next;
    for (const auto& [state, way] : ways) {
      if (layers[i].fabric) offer(next, state, way, layers[i], 0);
      for (const Tiling& tiling : tilings) {
        const auto [band, row, height, column] =
            state[3] + tiling.columns <= room.columns ? state : State{state[0] + 1, state[1] + state[2], 0, 0};
        if (band >= room.bands || row + tiling.rows > room.rows || tiling.columns > room.columns) continue;
        const PlacedLayer layer{
            {choices[i].whole, tiling}, {}, band, aie_ml::kArrayColumns - room.columns + column, row};
        offer(next, {band, row, std::max(height, tiling.rows), column + tiling.columns + room.gap}, way, layer,
              cost_of(timing, layer, entry, false).first);
      }
    }
    ways = std::move(next);
  }
  if (!ways.empty()) layers = quickest(ways);
  return !ways.empty();
}

void price(const Timing& timing, std::vector<PlacedLayer>& layers) {
  for (size_t i = 0; i < layers.size(); ++i) {
    const bool crosses = i + 1 < layers.size() && layers[i].fabric.has_value() != layers[i + 1].fabric.has_value();
    std::tie(layers[i].latency, layers[i].interval) =
        cost_of(timing, layers[i], i == 0 || layers[i - 1].fabric, crosses);
  }
}

}  // namespace goldvec::versal
