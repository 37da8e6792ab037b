#include "goldvec/sim/quantize/split_tables.hpp"

#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/quantize/clipping.hpp"
#include "goldvec/sim/quantize/sensitivity.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

constexpr std::string_view kTableSuffix = "_table";
/// The share of the outputs' power that one layer's shared scale may cost: 55 dB below it.
constexpr double kMostCost = 3.16e-6;

FloatLayer table_for(const FloatLayer& layer) {
  FloatLayer table;
  table.name = layer.name + std::string(kTableSuffix);
  table.op = &ops::lookup;
  table.shape = layer.shape;
  table.source_tensor = layer.source_tensor;
  table.parameters = FloatCurve([](float value, int) { return value; });
  table.activation = layer.activation;
  return table;
}

/// How much more noise one scale for all channels brings to the outputs than a scale for each, in squared ranges.
/// It is 0 unless the noise would at least halve.
double cost_of_one_scale(std::span<const Range> ranges, std::span<const double> sensitivity) {
  Range whole;
  for (const Range range : ranges) whole.include(range);
  double shared = 0;
  double own = 0;
  for (size_t c = 0; c < ranges.size(); ++c) {
    shared += sensitivity[c] * whole.width() * whole.width();
    own += sensitivity[c] * ranges[c].width() * ranges[c].width();
  }
  return shared > 2 * own ? shared - own : 0;
}

}  // namespace

bool is_split_table(const FloatLayer& layer) { return layer.is(ops::lookup) && needs_table(layer.activation); }

std::vector<bool> tables_worth_splitting(const Network& network, const Distributions& seen, size_t inputs_seen,
                                         const Arithmetic& arithmetic, std::span<const LayerWidths> widths) {
  const auto may_split = [&](size_t i) {
    const FloatLayer& layer = network.layers[i];
    const bool is_unbounded = needs_table(layer.activation) && std::isinf(varying_part(layer.activation).second);
    return layer.is(ops::conv) && is_unbounded && widths[i].output_bits <= 8 &&
           !network.is_output(static_cast<int>(i)) && !arithmetic.fix_points && arithmetic.overflow != Overflow::wrap;
  };
  std::vector<bool> splits(network.size());
  for (size_t i = 0; i < splits.size(); ++i) splits[i] = may_split(i);
  if (std::count(splits.begin(), splits.end(), true) == 0) return splits;
  const std::vector<std::vector<double>> sensitivity = estimate_sensitivity(network, seen);
  double signal = 0;
  for (const int output : network.outputs) {
    for (const Distribution& channel : seen[output]) {
      for (const auto& [value, share] : channel.shares()) signal += share * value * value;
    }
  }
  std::vector<double> costs(network.size());
  parallel_for(costs.size(), [&](size_t i) {
    if (!splits[i]) return;
    const std::vector<Range> ranges = choose_ranges(table_for(network.layers[i]), seen[i], inputs_seen,
                                                    arithmetic.activations, widths[i].output_bits, true);
    const double steps = std::ldexp(1, widths[i].output_bits - (arithmetic.activations == Symmetry::symmetric ? 1 : 0));
    // Both the table's input and its output are rounded.
    costs[i] = 2 * cost_of_one_scale(ranges, sensitivity[i]) / (12 * steps * steps) / signal;
  });

  for (size_t i = 0; i < costs.size(); ++i) splits[i] = costs[i] > kMostCost;
  return splits;
}

Network with_tables_split(const Network& network, const std::vector<bool>& splits) {
  Network result{network, {}};
  std::vector<int> place;
  for (int i = 0; i < network.size(); ++i) {
    FloatLayer& layer = result.layers.emplace_back(network.layers[i]);
    for (int& source : layer.inputs) source = place[source];
    if (splits[i]) {
      FloatLayer table = table_for(layer);
      table.inputs = {result.size() - 1};
      layer.source_tensor.clear();
      layer.activation = Activation::linear;
      result.layers.push_back(std::move(table));
    }
    place.push_back(result.size() - 1);
  }
  result.renumber_ends(place);
  return result;
}

Network split_like(const Network& network, const Model& model) {
  std::vector<bool> splits;
  for (const FloatLayer& layer : network.layers)
    splits.push_back(needs_table(layer.activation) && model.layer_index(layer.name + std::string(kTableSuffix)));
  return with_tables_split(network, splits);
}

}  // namespace goldvec
