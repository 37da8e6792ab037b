#include "goldvec/golden/coverage/saturating_pairs.hpp"

#include "goldvec/sim/reference/reference.hpp"

namespace goldvec {
namespace {

/// The reach of some weights' products with bytes of 0 to 255.
Bound reach_of_products(std::span<const int8_t> weights, ByteType type) {
  Bound reach{0, 0};
  for (const int8_t byte : weights) {
    const int64_t product = int64_t{255} * type.centred(byte);
    (product < 0 ? reach.low : reach.high) += product;
  }
  return reach;
}

}  // namespace

std::vector<SaturatingPair> visible_saturating_pairs(const Model& model, const Layer& layer) {
  const ByteType input = model.input_types(layer)[0];
  std::vector<SaturatingPair> pairs;
  for (int filter = 0; filter < layer.shape.channels; ++filter) {
    const std::span<const int8_t> weights = layer.weights.filter(filter);
    const ByteType type = layer.weights.type(filter);
    const Bound all = reach_of_products(weights, type);
    const int64_t offset = (all.low + all.high) / 255 * (input.zero_point - input.lowest());
    const FaultyStage stage(layer.stage, filter, {});
    const auto output_moves = [&](int64_t low, int64_t high) { return stage(low - offset) != stage(high - offset); };
    for (size_t first = 0; first < weights.size(); first += 2) {
      const Bound pair = reach_of_products(weights.subspan(first, std::min<size_t>(2, weights.size() - first)), type);
      // While the pair saturates, both the right sum and the faulty one lie between these ends.
      if (pair.high > INT16_MAX && output_moves(all.low - pair.low + INT16_MAX, all.high))
        pairs.push_back({filter, first, 1});
      if (pair.low < INT16_MIN && output_moves(all.low, all.high - pair.high + INT16_MIN))
        pairs.push_back({filter, first, -1});
    }
  }
  return pairs;
}

PairSaturator::PairSaturator(const Model& model, const Layer& layer, const SumRule& rule, Tensor& input)
    : model_(model), layer_(layer), rule_(rule), input_(input), bounds_(accumulator_bounds(model, layer)) {}

size_t PairSaturator::place_in_filter(const Term& term, Position output) const {
  const Window& window = layer_.window;
  const size_t channels = layer_.weights.group_channels();
  const size_t tap = (term.at.y - window.y.start(output.y)) * window.x.size + term.at.x - window.x.start(output.x);
  return tap * channels + term.at.channel % channels;
}

int64_t PairSaturator::sum(const SumRule& rule, Position output) const {
  return FaultySums(layer_, {reference::operands(model_, layer_, {&input_})}, rule).at(output);
}

bool PairSaturator::show(const SaturatingPair& pair, Position window) {
  const Position output{window.y, window.x, pair.filter};
  const ByteType type = model_.input_types(layer_)[0];
  std::vector<Term> others;
  int64_t pair_sum = 0;
  for (const Term& term : layer_.op->terms(layer_, model_.input_shapes(layer_), output)) {
    const bool is_of_pair = place_in_filter(term, output) / 2 == pair.first / 2;
    cell(term) = static_cast<int8_t>(is_of_pair && term.weight * pair.sign > 0 ? type.highest() : type.lowest());
    if (is_of_pair) {
      pair_sum += int64_t{term.weight} * type.centred(cell(term));
    } else {
      others.push_back(term);
    }
  }
  const SumRule no_fault;
  const int64_t error = sum(rule_, output) - sum(no_fault, output);
  const FaultyStage stage(layer_.stage, pair.filter, {});
  const SumRanges edges = differing_sums(
      stage, [&](int64_t right) { return stage(right + error); }, bounds_[pair.filter]);
  const WindowSolver solver(std::move(others), {type}, pair_sum);
  // The solution may saturate other pairs, whose errors could cancel this one's.
  return std::any_of(edges.ranges.begin(), edges.ranges.end(), [&](Bound range) {
    const auto bytes = solver.solve({&range, 1});
    if (!bytes) return false;
    for (const auto& [term, byte] : *bytes) cell(term) = byte;
    return stage(sum(rule_, output)).byte != stage(sum(no_fault, output)).byte;
  });
}

}  // namespace goldvec
