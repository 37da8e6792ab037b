#include "goldvec/hw/compiler/versal/fabric.hpp"

#include <bit>

#include "goldvec/hw/compiler/pl/synthesis_report.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::versal {

bool is_valid_reuse(aie_ml::Slice layer, int reuse, Strategy strategy) {
  const int products = layer.inputs * layer.outputs;
  if (reuse < 1 || reuse > products) return false;
  return strategy == Strategy::latency ||
         (products % reuse == 0 && (reuse <= layer.inputs || reuse % layer.inputs == 0));
}

FabricPoint fabric_point(aie_ml::Slice layer, int reuse, Strategy strategy) {
  // A DSP58 makes three int8 products a cycle.
  const int dsps = ceil_div(ceil_div(layer.inputs * layer.outputs, reuse), 3);
  // The adder tree, four stages of multiplier and output stage, and two to read block RAM.
  const int depth = static_cast<int>(std::bit_width(static_cast<unsigned>(layer.inputs - 1))) + 4 +
                    (strategy == Strategy::resource ? 2 : 0);
  return {reuse, dsps, 1.0 * kCyclesPerPlCycle * (reuse + depth), 1.0 * kCyclesPerPlCycle * reuse};
}

FabricPoint reported_point(const fs::path& path) {
  const pl::SynthesisReport report = pl::read_synthesis_report(path);
  require(report.latency && report.interval, "{}: the report bounds no latency or interval", path.string());
  // A design that misses the PL's clock must run at its own.
  const double cycle = std::max<double>(kCyclesPerPlCycle, report.clock_ns * aie_ml::kCyclesPerNs);
  return {static_cast<int>(std::clamp<int64_t>(*report.interval, 1, 1 << 30)), report.dsps,
          cycle * static_cast<double>(*report.latency), cycle * static_cast<double>(*report.interval), true};
}

std::vector<FabricPoint> fabric_points(aie_ml::Slice layer, Strategy strategy) {
  std::vector<FabricPoint> points;
  // Past the first few, one point in every 10% is enough to choose from.
  for (int reuse = 1; reuse <= layer.inputs * layer.outputs;
       reuse += reuse < layer.inputs || strategy == Strategy::latency ? 1 : layer.inputs) {
    if (is_valid_reuse(layer, reuse, strategy) && (points.empty() || reuse >= 1.1 * points.back().reuse || reuse <= 32))
      points.push_back(fabric_point(layer, reuse, strategy));
  }
  return points;
}

aie_ml::Tiling naive_tiling(aie_ml::Slice layer, const aie_ml::Timing& timing) {
  std::optional<aie_ml::Tiling> best;
  const auto rank = [&](const aie_ml::Tiling& tiling) {
    return std::pair(tiling.tiles(), timing.interval_of({layer, tiling}));
  };
  for (int i = 0; i < aie_ml::kArrayColumns * aie_ml::kArrayRows; ++i) {
    const aie_ml::Tiling tiling{1 + i / aie_ml::kArrayRows, 1 + i % aie_ml::kArrayRows};
    if (objection_to(layer, tiling).empty() && (!best || rank(tiling) < rank(*best))) best = tiling;
  }
  require(best.has_value(), "a {}x{} layer with a batch of {} does not fit the array with its weights resident",
          layer.inputs, layer.outputs, layer.rows);
  return *best;
}

std::optional<FabricPoint> lare(aie_ml::Slice layer, std::span<const FabricPoint> points,
                                const aie_ml::Timing& timing) {
  const double interval = timing.interval_of({layer, naive_tiling(layer, timing)}) / layer.rows;
  const auto found = std::find_if(points.rbegin(), points.rend(),
                                  [&](const FabricPoint& point) { return point.interval <= interval; });
  return found == points.rend() ? std::nullopt : std::optional(*found);
}

}  // namespace goldvec::versal
