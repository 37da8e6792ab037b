#include "goldvec/sim/quantize/widths.hpp"

#include <map>
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/disjoint_sets.hpp"

namespace goldvec {
namespace {

/// One of the options that may differ by layer.
struct PerLayer {
  std::vector<int> values;
  std::vector<bool> is_named;

  PerLayer(const Network& network, std::span<const std::string> settings, std::string_view what, int usual, Bound range)
      : values(network.size(), usual), is_named(network.size()) {
    for (const std::string_view setting : settings) {
      const size_t equals = setting.find('=');
      const int value = located(what, [&] { return parse_number<int>(trim(setting.substr(equals + 1))); });
      require(range.holds({value, value}), "{} must lie in {}..{}, not {}", what, range.low, range.high, value);
      if (equals == std::string_view::npos) {
        values.assign(values.size(), value);
        is_named.assign(values.size(), false);
        continue;
      }
      const int layer = network.find_layer_or_input(trim(setting.substr(0, equals)));
      values[layer] = value;
      is_named[layer] = true;
    }
  }

  void require_convolutions(const Network& network) const {
    for (int i = 0; i < network.size(); ++i)
      require(!is_named[i] || network.layers[i].is(ops::conv), "{} has no weights", network.layers[i].name);
  }
};

void share_within_families(const Network& network, const Arithmetic& arithmetic, PerLayer& bits) {
  DisjointSets families(network.size());
  for (int i = 0; i < network.size(); ++i) {
    const FloatLayer& layer = network.layers[i];
    if (!layer.op->moves_values() && !is_plain_add(layer, arithmetic)) continue;
    for (const int source : layer.inputs) families.join(i, source);
  }
  std::map<int, int> named_member;
  for (int i = 0; i < network.size(); ++i) {
    if (!bits.is_named[i]) continue;
    const int first = named_member.try_emplace(families.root(i), i).first->second;
    require(bits.values[first] == bits.values[i],
            "{} and {} cannot differ in width, since the layers that join them do not rescale",
            network.layers[first].name, network.layers[i].name);
  }
  for (int i = 0; i < network.size(); ++i) {
    const auto named = named_member.find(families.root(i));
    if (named != named_member.end()) bits.values[i] = bits.values[named->second];
  }
}

}  // namespace

bool is_plain_add(const FloatLayer& layer, const Arithmetic& arithmetic) {
  // Without multipliers, an add can only sum tensors of one scale, or shift those with fix points.
  return layer.is(ops::add) && arithmetic.multiplier_bits == 0 && !arithmetic.fix_points &&
         !needs_table(layer.activation);
}

std::vector<LayerWidths> choose_widths(const Network& network, const QuantizeOptions& options) {
  PerLayer outputs(network, options.activation_bits, "activation bits", 8, {2, 16});
  share_within_families(network, options.arithmetic, outputs);
  const PerLayer weights(network, options.weight_bits, "weight bits", 8, {2, 16});
  const PerLayer sums(network, options.accumulator_bits, "accumulator bits", 0, {2, 64});
  const PerLayer shifts(network, options.product_shift, "the product shift", 0, {0, 31});
  for (const PerLayer* option : {&weights, &sums, &shifts}) option->require_convolutions(network);
  std::vector<LayerWidths> widths;
  for (int i = 0; i < network.size(); ++i) {
    LayerWidths& own = widths.emplace_back(LayerWidths{outputs.values[i], weights.values[i]});
    if (!network.layers[i].is(ops::conv) || (sums.values[i] == 0 && shifts.values[i] == 0)) continue;
    own.accumulator = {.bits = sums.values[i],
                       .overflow = options.accumulator_overflow,
                       .product_shift = shifts.values[i],
                       .product_rounding = options.product_rounding,
                       .order = options.accumulator_order};
  }
  return widths;
}

InputSpecs calibration_specs(const Network& network, const QuantizeOptions& options, std::optional<InputAs> stated) {
  InputSpecs specs = input_specs(network, stated);
  const std::vector<LayerWidths> widths = choose_widths(network, options);
  for (size_t i = 0; i < specs.size(); ++i) specs[i].own_storage = NumberFormat{widths[i].output_bits}.storage();
  return specs;
}

}  // namespace goldvec
