#include "goldvec/golden/coverage/saturating_pairs.hpp"

#include "goldvec/sim/reference/reference.hpp"

namespace goldvec {
namespace {

/// The reach of each of an output's products, with the input's bytes counted from the lowest. Padding has one value.
std::vector<Bound> reach_of_products(const Layer& layer, Shape input, int64_t padding, Position output) {
  const Window& window = layer.window;
  const std::vector<int64_t> weights = weights_of(layer).centred(output.channel);
  std::vector<Bound> products;
  for (size_t i = 0; i < weights.size(); ++i) {
    const int tap = static_cast<int>(i) / weights_of(layer).group_channels();
    const bool is_inside =
        input.contains(window.y.start(output.y) + tap / window.x.size, window.x.start(output.x) + tap % window.x.size);
    const int64_t weight = weights[i];
    products.push_back(is_inside ? Bound{std::min<int64_t>(0, 255 * weight), std::max<int64_t>(0, 255 * weight)}
                                 : Bound{padding * weight, padding * weight});
  }
  return products;
}

Bound total(std::span<const Bound> parts) {
  Bound sum{0, 0};
  for (const Bound part : parts) sum = {sum.low + part.low, sum.high + part.high};
  return sum;
}

void add_visible_pairs(const Model& model, const Layer& layer, Position output, std::vector<SaturatingPair>& visible) {
  const NumberFormat input = model.input_formats(layer)[0];
  const int64_t zero = input.zero_point + (input.is_signed ? 128 : 0);
  const std::vector<Bound> products = reach_of_products(layer, model.input_shapes(layer)[0], zero, output);
  // Each pair's reach is widened to take in its saturated value, so that it holds for the right sum and the faulty one.
  std::vector<Bound> pairs;
  for (size_t first = 0; first < products.size(); first += 2) {
    const Bound pair = total(std::span(products).subspan(first, std::min<size_t>(2, products.size() - first)));
    pairs.push_back({std::min<int64_t>(pair.low, INT16_MAX), std::max<int64_t>(pair.high, INT16_MIN)});
  }
  int64_t offset = 0;
  for (const int64_t weight : weights_of(layer).centred(output.channel)) offset += zero * weight;
  const Bound all = total(pairs);
  const Behaviour right(layer);
  const StepFunction stage = step_function(right, output.channel);
  const auto output_moves = [&](int64_t low, int64_t high) { return stage(low - offset) != stage(high - offset); };
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].high > INT16_MAX && output_moves(all.low - pairs[i].low + INT16_MAX, all.high))
      visible.push_back({output, 2 * i, 1});
    if (pairs[i].low < INT16_MIN && output_moves(all.low, all.high - pairs[i].high + INT16_MIN))
      visible.push_back({output, 2 * i, -1});
  }
}

}  // namespace

std::vector<SaturatingPair> visible_saturating_pairs(const Model& model, const Layer& layer) {
  std::vector<SaturatingPair> visible;
  for (const Position window : fullest_windows(model, layer)) {
    for (int filter = 0; filter < layer.shape.channels; ++filter)
      add_visible_pairs(model, layer, {window.y, window.x, filter}, visible);
  }
  return visible;
}

PairSaturator::PairSaturator(const Model& model, const Layer& layer, const SumRule& rule, Tensor& input)
    : model_(model), layer_(layer), rule_(rule), input_(input), bounds_(accumulator_bounds(model, layer)) {}

size_t PairSaturator::place_in_filter(const Term& term, Position output) const {
  const Window& window = layer_.window;
  const size_t channels = weights_of(layer_).group_channels();
  const size_t tap = (term.at.y - window.y.start(output.y)) * window.x.size + term.at.x - window.x.start(output.x);
  return tap * channels + term.at.channel % channels;
}

int64_t PairSaturator::sum(const SumRule& rule, Position output) const {
  return FaultySums(layer_, {reference::operands(model_, layer_, {&input_})}, rule).at(output);
}

bool PairSaturator::show(const SaturatingPair& pair) {
  const Position output = pair.output;
  const NumberFormat type = model_.input_formats(layer_)[0];
  std::vector<Term> others;
  int64_t pair_sum = 0;
  for (const Term& term : layer_.op->terms(layer_, model_.input_shapes(layer_), output)) {
    const bool is_of_pair = place_in_filter(term, output) / 2 == pair.first / 2;
    input_.put(term.at, is_of_pair && term.weight * pair.sign > 0 ? type.highest() : type.lowest());
    if (is_of_pair) {
      pair_sum += term.weight * (input_.at(term.at) - type.zero_point);
    } else {
      others.push_back(term);
    }
  }
  const SumRule no_fault;
  const int64_t error = sum(rule_, output) - sum(no_fault, output);
  const Behaviour correct(layer_);
  const StepFunction stage = step_function(correct, output.channel);
  const SumRanges edges = differing_sums(
      stage, [&](int64_t right) { return stage(right + error); }, bounds_[output.channel]);
  const WindowSolver solver(layer_, std::move(others), {type}, pair_sum);
  // The solution may saturate other pairs, whose errors could cancel this one's.
  return std::any_of(edges.ranges.begin(), edges.ranges.end(), [&](Bound range) {
    const auto values = solver.solve({&range, 1});
    if (!values) return false;
    for (const auto& [term, value] : *values) input_.put(term.at, value);
    return stage(sum(rule_, output)).output != stage(sum(no_fault, output)).output;
  });
}

}  // namespace goldvec
