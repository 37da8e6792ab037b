#include "goldvec/golden/generate/directed.hpp"

#include "goldvec/golden/coverage/saturating_pairs.hpp"
#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/image/synthetic.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/sim/support/random.hpp"

namespace goldvec {
namespace {

/// A layer's inputs, in which solved windows are placed without overlap.
class Canvas {
 public:
  Canvas(const Model& model, const Layer& layer, Activations& tensors)
      : layer_(layer), tensors_(tensors), shapes_(model.input_shapes(layer)), formats_(model.input_formats(layer)) {
    taken_.resize(shapes_[0].size());
    taken_partners_.resize(shapes_.back().size());
  }

  /// The terms of an output, if none of their cells is in use.
  std::optional<std::vector<Term>> free_terms(Position at) const {
    std::vector<Term> terms = layer_.op->terms(layer_, shapes_, at);
    const auto is_taken = [&](const Term& term) {
      return taken_[shapes_[0].index(term.at)] || (term.partner && taken_partners_[shapes_[1].index(*term.partner)]);
    };
    return std::any_of(terms.begin(), terms.end(), is_taken) ? std::nullopt : std::optional(std::move(terms));
  }

  /// Solves the terms from `kept` on for one of `ranges`, leaving those before as they are.
  bool place(std::span<const Term> terms, size_t kept, std::span<const Bound> ranges) {
    int64_t fixed = 0;
    for (const Term& term : terms.first(kept))
      fixed += term.weight * (input_of(term).at(term.at) - formats_[term.input].zero_point);
    const auto values =
        WindowSolver(layer_, {terms.begin() + static_cast<ptrdiff_t>(kept), terms.end()}, formats_, fixed)
            .solve(ranges);
    if (!values) return false;
    for (const auto& [term, value] : *values) input_of(term).put(term.at, value);
    for (const Term& term : terms) {
      taken_[shapes_[0].index(term.at)] = true;
      if (!term.partner) continue;
      tensors_[layer_.inputs[1]].put(*term.partner, term.weight + formats_[1].zero_point);
      taken_partners_[shapes_[1].index(*term.partner)] = true;
    }
    return true;
  }

 private:
  Tensor& input_of(const Term& term) { return tensors_[layer_.inputs[term.input]]; }

  const Layer& layer_;
  Activations& tensors_;
  std::vector<Shape> shapes_;
  std::vector<NumberFormat> formats_;
  std::vector<bool> taken_, taken_partners_;
};

class Director {
 public:
  Director(const Model& model, int index, LayerCover& cover)
      : model_(model), layer_(model.layers[index]), index_(index), cover_(cover), random_(index) {}

  std::vector<Case> run() {
    constexpr int kRounds = 12;
    try_patterns();
    // Each round closes a goal, or is the last.
    while (solve_goals()) {
    }
    // A narrow accumulator's sums can only be aimed at, so fresh tries may hit what the last ones missed.
    for (int round = 0; round < kRounds && !layer_.accumulator.is_exact(); ++round) {
      offer(noise("noise near the zero point", 1 << round % 6));
      solve_goals();
    }
    for (const SumRule& rule : cover_.open_sum_rules()) {
      if (rule.adder == SumRule::Adder::unsigned_pairs) saturate_a_pair(rule);
    }
    for (int round = 0; round < kRounds && layer_.is(ops::conv) && !cover_.open_sum_rules().empty(); ++round) {
      for (const SumRule& rule : cover_.open_sum_rules()) expose(rule);
    }
    return std::move(cases_);
  }

 private:
  static constexpr int kWholeRange = 255;

  /// `value(type)` gives each input value.
  template <class Value>
  Case filled(const char* aim, Value value) {
    Case item;
    item.source = aim;
    item.tensors.resize(model_.size());
    for (const int source : layer_.inputs) {
      const NumberFormat type = model_.layers[source].quantization;
      Tensor& tensor = item.tensors[source] = Tensor(model_.layers[source].shape, type.storage());
      for (size_t i = 0; i < tensor.size(); ++i) tensor.set(i, std::clamp(value(type), type.lowest(), type.highest()));
    }
    return item;
  }

  /// `reach` is how far from the zero point a byte goes. Other widths go as far in proportion.
  Case noise(const char* aim, int reach) {
    return filled(aim, [&](const NumberFormat& type) {
      if (reach == kWholeRange) return random_.between(type.lowest(), type.highest());
      const int64_t steps = type.bits >= 8 ? int64_t{reach} << (type.bits - 8) : ceil_div(reach, 1 << (8 - type.bits));
      const int64_t centre = std::clamp(type.zero_point, type.lowest(), type.highest());
      return random_.between(centre - std::min(steps, Bound{type.lowest() - centre, 0}.magnitude()),
                             centre + std::min(steps, type.highest() - centre));
    });
  }

  Case extremes(const char* aim, int lowest_one_in) {
    return filled(
        aim, [&](const NumberFormat& type) { return random_.one_in(lowest_one_in) ? type.lowest() : type.highest(); });
  }

  bool offer(Case item) {
    item.name = fmt::format("directed_{}_{}", layer_.name, cases_.size());
    item.only_layer = index_;
    item.tensors[index_] = engine::run_layer(model_, layer_, inputs_of(layer_, item.tensors));
    if (!cover_.observe(item)) return false;
    cases_.push_back(std::move(item));
    return true;
  }

  void try_patterns() {
    offer(noise("noise over the whole range", kWholeRange));
    offer(noise("noise near the zero point", 24));
    offer(extremes("both ends of the range", 2));
    offer(filled("rare peaks", [&](const NumberFormat& type) {
      return random_.one_in(2 * layer_.window.taps()) ? random_.between(type.lowest(), type.highest()) : type.lowest();
    }));
    const Shape input = model_.layers[0].shape;
    if (layer_.inputs != std::vector{0} || (input.channels != 1 && input.channels != 3)) return;
    // Only a picture of another shape than the input tells letterbox from stretch.
    const FloatTensor shades = synthetic_input({input.height / 2 + 1, input.width + 1, 3}, 0);
    Case item = noise("a wide picture", 0);
    item.pixels = make_tensor<uint8_t>(shape_of(shades));
    std::transform(shades.data(), shades.data() + shades.size(), item.pixels.data(),
                   [](float shade) { return static_cast<uint8_t>(255 * shade); });
    item.tensors[0] = quantize_input(fit_image(item.pixels, model_), model_);
    offer(std::move(item));
  }

  /// Gives each open goal a window of its own. Returns whether that closed any.
  bool solve_goals() {
    const std::vector<GoalSearch> goals = cover_.search_open_goals();
    if (goals.empty()) return false;
    Case item = noise("sums solved for ties, rails, bounds and faults", 8);
    Canvas canvas(model_, layer_, item.tensors);
    // Starting in the middle finds whole windows first.
    size_t next = layer_.shape.index({layer_.shape.height / 2, layer_.shape.width / 2, 0}) / layer_.shape.channels;
    for (const GoalSearch& goal : goals) {
      const auto place_at = [&](Position at) {
        const auto terms = canvas.free_terms(at);
        return terms && canvas.place(with_factors(*terms, goal.factors), 0, goal.ranges);
      };
      // The window that the search found is sure to work, but an earlier goal may have taken it.
      bool is_placed = place_at(*goal.at);
      for (size_t tries = 0; !is_placed && tries < std::min<size_t>(layer_.shape.pixels(), 200); ++tries, ++next)
        is_placed =
            place_at(layer_.shape.position(next % layer_.shape.pixels() * layer_.shape.channels + goal.at->channel));
    }
    return offer(std::move(item));
  }

  /// Tries every pair that can saturate, in every kind of window, until one shows.
  void saturate_a_pair(const SumRule& rule) {
    Case item = filled("a saturated pair of products, at the edge of a step", std::mem_fn(&NumberFormat::lowest));
    PairSaturator saturator(model_, layer_, rule, item.tensors[layer_.inputs[0]]);
    const std::vector<SaturatingPair> pairs = visible_saturating_pairs(model_, layer_);
    const auto shows = [&](const SaturatingPair& pair) { return saturator.show(pair); };
    if (std::any_of(pairs.begin(), pairs.end(), shows)) offer(std::move(item));
  }

  /// For a fault that changes sums only where the output hides it: keeps part of each such window, and solves the
  /// rest so that the sum stands at the edge of a step of the output.
  void expose(const SumRule& rule) {
    Case item = extremes("sums solved to the edge of a step", random_.pick(std::array{2, 8}));
    const Inputs inputs = inputs_of(layer_, item.tensors);
    const Tensor right = engine::accumulate(model_, layer_, inputs);
    const Tensor faulty = FaultySums(layer_, {reference::operands(model_, layer_, inputs)}, rule).all();
    const std::vector<Bound> bounds = accumulator_bounds(model_, layer_);
    Canvas canvas(model_, layer_, item.tensors);
    const Behaviour correct(layer_);
    const size_t start = random_.between(0, static_cast<int>(right.size()) - 1);
    for (size_t step = 0, tries = 0; step < right.size() && tries < 200; ++step) {
      const size_t i = (start + step) % right.size();
      const Position at = layer_.shape.position(i);
      auto terms = right[i] != faulty[i] ? canvas.free_terms(at) : std::nullopt;
      if (!terms || terms->empty()) continue;
      ++tries;
      const int count = static_cast<int>(terms->size());
      std::rotate(terms->begin(), terms->begin() + random_.between(0, count - 1), terms->end());
      const StepFunction stage = step_function(correct, at.channel);
      const int64_t error = wrapping_subtract(faulty[i], right[i]);
      const SumRanges edges = differing_sums(
          stage, [&](int64_t sum) { return stage(wrapping_add(sum, error)); }, bounds[at.channel]);
      canvas.place(*terms, random_.between(std::min(2, count - 1), count - 1), edges.ranges);
    }
    offer(std::move(item));
  }

  const Model& model_;
  const Layer& layer_;
  int index_;
  LayerCover& cover_;
  Random random_;
  std::vector<Case> cases_;
};

}  // namespace

std::vector<Case> direct_layer(const Model& model, int index, LayerCover& cover) {
  return Director(model, index, cover).run();
}

}  // namespace goldvec
