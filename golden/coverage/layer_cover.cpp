#include "goldvec/golden/coverage/layer_cover.hpp"

#include "goldvec/golden/coverage/saturating_pairs.hpp"
#include "goldvec/golden/faults/stream_faults.hpp"

namespace goldvec {
namespace {

constexpr StageRule kTiesUp{.rounding = Rounding::half_up};
constexpr StageRule kTiesDown{.rounding = Rounding::half_down};

/// Whether the rule only rearranges or drops weights, and these weights come out the same.
bool leaves_weights_alone(const Layer& layer, const SumRule& rule) {
  const SumRule of_weights{.flips_rows = rule.flips_rows,
                           .flips_columns = rule.flips_columns,
                           .transposes = rule.transposes,
                           .weights_written = rule.weights_written,
                           .weights_read = rule.weights_read,
                           .first_dropped = rule.first_dropped,
                           .end_dropped = rule.end_dropped};
  if (rule != of_weights || !layer.is(ops::conv)) return false;
  const SumRule none;
  for (int filter = 0; filter < layer.shape.channels; ++filter) {
    if (FaultySums(layer, {}, rule).filter(filter) != FaultySums(layer, {}, none).filter(filter)) return false;
  }
  return true;
}

bool replay_differs(const Behaviour& behaviour, Replay& replay, const Tensor& expected) {
  for (uint64_t i = 0; behaviour.sums != SumRule{} && i < 24; ++i) {
    // The first pixel meets the padding.
    const size_t index = i * 2654435761 % (i % 2 == 0 ? expected.size() : expected.shape(2));
    if (replay.at(behaviour, index) != expected.flat(index)) return true;
  }
  return !replay.differences(behaviour, expected, 1).empty();
}

/// The least sum in `bound` for which the rising predicate holds, or one past the bound.
template <class Predicate>
int64_t first_sum_where(Bound bound, Predicate holds) {
  for (int64_t end = bound.high + 1; bound.low < end;) {
    const int64_t middle = bound.low + (end - bound.low) / 2;
    holds(middle) ? end = middle : bound.low = middle + 1;
  }
  return bound.low;
}

/// Whether the fault only exchanges outputs of a pool whose windows hold the same cells.
bool only_moves_equal_outputs(const StreamFault& fault, const Layer& layer, Shape input) {
  const Window& window = layer.window;
  if (!layer.is(ops::maxpool) || (window.y.size < input.height && window.x.size < input.width)) return false;
  const auto cells_under = [&](Position at) {
    const int top = window.y.start(at.y);
    const int left = window.x.start(at.x);
    return std::array{std::max(top, 0), std::min(top + window.y.size, input.height), std::max(left, 0),
                      std::min(left + window.x.size, input.width), at.channel};
  };
  // The fault moves bytes, so each byte of that description goes through it in turn.
  for (int byte = 0; byte < 5 * 4; ++byte) {
    Tensor labels = make_tensor(layer.shape);
    for_each_position(layer.shape, [&](Position at) {
      labels(at.y, at.x, at.channel) = static_cast<int8_t>(cells_under(at).at(byte / 4) >> (8 * (byte % 4)));
    });
    if (!fault.turns<int8_t>(labels, Slots({}, layer.shape).arrange(labels.data()))) return false;
  }
  return true;
}

int lowest_stored(const OutputStage& stage) {
  return static_cast<int>(
      apply_overflow(-1000, stage.overflow == Overflow::wrap ? Overflow::saturate : stage.overflow, stage.type));
}

}  // namespace

LayerCover::LayerCover(const Model& model, int index)
    : model_(model), layer_(model.layers[index]), index_(index), bounds_(accumulator_bounds(model, layer_)) {
  coverage_.name = layer_.name;
  for (const Corner which : all_values<Corner>()) {
    const bool of_sums = which != Corner::lowest_input && which != Corner::border;
    coverage_.corners.push_back(
        {std::string(name_of(which)), 0,
         std::string(because(of_sums && !layer_.op->accumulates(), "the layer has no output stage"))});
  }
  if (!reads_padding(layer_, model.input_shapes(layer_)[0]))
    corner(Corner::border).impossible = "no window reaches the padding";
  for (const Bound bound : bounds_) coverage_.bound = std::max(coverage_.bound, bound.magnitude());
  add_replayed_faults();
  add_output_faults();
}

void LayerCover::add_replayed_faults() {
  for (const Fault& fault : faults_of(model_, layer_)) {
    if (!fault.counted) continue;
    const Behaviour behaviour = fault.behaviour();
    CoverItem& item = coverage_.faults.emplace_back(CoverItem{fault.id, 0, fault.harmless});
    if (item.is_open() && behaviour.stage == StageRule{} && leaves_weights_alone(layer_, behaviour.sums))
      item.impossible = "it leaves these weights as they are";
    const bool is_of_pairs = behaviour.sums.adder == SumRule::Adder::unsigned_pairs;
    if (item.is_open() && is_of_pairs && visible_saturating_pairs(model_, layer_).empty())
      item.impossible = "no pair saturates while the output can move";
    checks_.push_back(
        {[=](Replay& replay, const Tensor& expected) { return replay_differs(behaviour, replay, expected); },
         behaviour});
  }
}

void LayerCover::add_output_faults() {
  const auto add = [&](const std::string& id, auto catches, std::string_view impossible = {}) {
    coverage_.faults.push_back({id, 0, std::string(impossible)});
    checks_.push_back({[=](Replay&, const Tensor& expected) mutable { return catches(expected); }});
  };
  for (const StreamFault& fault : stream_faults({}, layer_.shape)) {
    if (!fault.counted) continue;
    const auto catches = [=](const Tensor& expected) {
      return !fault.turns<int8_t>(expected, Slots({}, shape_of(expected)).arrange(expected.data()));
    };
    add(fault.id, catches,
        because(only_moves_equal_outputs(fault, layer_, model_.input_shapes(layer_)[0]),
                "it only exchanges outputs that are always equal"));
  }
  // For these three, the missing part is taken to hold zeros.
  const auto any_set = [](size_t first, size_t step) {
    return [=](const Tensor& expected) {
      for (size_t i = first; i < expected.size(); i += step) {
        if (expected.flat(i) != 0) return true;
      }
      return false;
    };
  };
  const int last = layer_.shape.channels - 1;
  const bool last_is_zero = layer_.op->accumulates() && [&] {
    const FaultyStage stage(layer_.stage, last, {});
    return stage(bounds_[last].low) == stage(bounds_[last].high) && stage(bounds_[last].low).byte == 0;
  }();
  add("unwritten", any_set(0, 1));
  add("dropped:tile", any_set(layer_.shape.index({layer_.shape.height - 1, 0, 0}), 1));
  add("dropped:channels", any_set(last, last + 1), because(last_is_zero, "the last channel is always 0"));
  add("stale", [previous = std::optional<size_t>()](const Tensor& expected) mutable {
    const size_t hash =
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(expected.data()), expected.size()});
    return std::exchange(previous, hash).value_or(hash) != hash;
  });
}

void LayerCover::count_corners(const Inputs& inputs, Replay& replay) {
  const std::vector<ByteType> types = model_.input_types(layer_);
  for (size_t i = 0; i < inputs.size(); ++i) {
    corner(Corner::lowest_input).hits +=
        std::count(inputs[i]->data(), inputs[i]->data() + inputs[i]->size(), static_cast<int8_t>(types[i].lowest()));
  }
  const Shape input = shape_of(*inputs[0]);
  const Window& window = layer_.window;
  const bool padded = corner(Corner::border).impossible.empty();
  const auto on_border = [&](Position at) {
    const int top = window.y.start(at.y);
    const int left = window.x.start(at.x);
    return padded && !(input.contains(top, left) && input.contains(top + window.y.size - 1, left + window.x.size - 1));
  };
  const auto count = [&](Corner which, bool hit) { corner(which).hits += hit ? 1 : 0; };
  if (!layer_.op->accumulates())
    return for_each_position(layer_.shape, [&](Position at) { count(Corner::border, on_border(at)); });
  const OutputStage& stage = layer_.stage;
  const int32_t* sums = replay.sums().data();
  const int lowest = lowest_stored(stage);
  for_each_position(layer_.shape, [&](Position at) {
    const int64_t sum = *sums++;
    const StageTrace trace = trace_stage(stage, at.channel, sum);
    // A tie counts only if the way it is broken shows in the output.
    const bool half = trace.shift > 0 && (trace.product & ((int64_t{1} << (trace.shift - 1)) - 1)) == 0;
    if ((half || stage.activation_place == Place::after) &&
        FaultyStage(stage, at.channel, kTiesUp)(sum).byte != FaultyStage(stage, at.channel, kTiesDown)(sum).byte) {
      count(trace.sum >= 0 ? Corner::positive_tie : Corner::negative_tie, true);
    }
    count(Corner::high_rail, trace.unbounded > stage.type.highest());
    count(Corner::low_rail, trace.unbounded < lowest);
    count(Corner::border, on_border(at) && trace.bounded == trace.unbounded);
    count(Corner::bound, std::abs(sum) == coverage_.bound);
    coverage_.largest_sum = std::max(coverage_.largest_sum, std::abs(sum));
  });
}

bool LayerCover::observe(const Case& item) {
  const auto open = [&] {
    const auto count = [](const auto& items) {
      return std::count_if(items.begin(), items.end(), std::mem_fn(&CoverItem::is_open));
    };
    return count(coverage_.corners) + count(coverage_.faults);
  };
  const auto before = open();
  const Inputs inputs = inputs_of(layer_, item.tensors);
  Replay replay(model_, layer_, inputs, item.pixels);
  count_corners(inputs, replay);
  for (size_t i = 0; i < checks_.size(); ++i) {
    if (coverage_.faults[i].is_open() && checks_[i].catches(replay, item.tensors[index_])) coverage_.faults[i].hits = 1;
  }
  return open() < before;
}

SumGoal LayerCover::goal_of(Corner which) const {
  return [which, &stage = layer_.stage, largest = coverage_.bound](int c, Bound bound) -> SumRanges {
    const auto trace = [&](int64_t sum) { return trace_stage(stage, c, sum); };
    if (which == Corner::bound) {
      if (bound.magnitude() < largest) return {};
      return {{bound.high == largest ? Bound{largest, largest} : Bound{-largest, -largest}}};
    }
    const int64_t edge = first_sum_where(bound, [&](int64_t sum) {
      return which == Corner::high_rail  ? trace(sum).unbounded > stage.type.highest()
             : which == Corner::low_rail ? trace(sum).unbounded >= lowest_stored(stage)
                                         : trace(sum).sum >= 0;
    });
    const Bound side = which == Corner::high_rail || which == Corner::positive_tie ? Bound{edge, bound.high}
                                                                                   : Bound{bound.low, edge - 1};
    if (side.low > side.high) return {};
    if (which == Corner::high_rail || which == Corner::low_rail) return {{side}};
    return differing_sums(FaultyStage(stage, c, kTiesUp), FaultyStage(stage, c, kTiesDown), side);
  };
}

std::vector<GoalSearch> LayerCover::search_open_goals() {
  std::vector<GoalSearch> reachable;
  const auto search = [&](CoverItem& item, const SumGoal& goal, std::string_view what) {
    if (!item.is_open() || !layer_.op->accumulates()) return;
    GoalSearch found = search_goal(model_, layer_, bounds_, goal, what);
    item.impossible = found.impossible;
    if (found.at) reachable.push_back(std::move(found));
  };
  for (const Corner which :
       {Corner::positive_tie, Corner::negative_tie, Corner::high_rail, Corner::low_rail, Corner::bound})
    search(corner(which), goal_of(which), "gets there");
  const bool tieless =
      !corner(Corner::positive_tie).impossible.empty() && !corner(Corner::negative_tie).impossible.empty();
  const auto is_nearest = [](Rounding rule) { return rule >= Rounding::half_up; };
  for (size_t i = 0; i < checks_.size(); ++i) {
    const std::optional<Behaviour>& behaviour = checks_[i].behaviour;
    if (!behaviour || behaviour->sums != SumRule{}) continue;
    const StageRule& rule = behaviour->stage;
    // With one rounding, every nearest rule lies between the two that the ties were searched with.
    if (tieless && rule.rounding && is_nearest(*rule.rounding) && is_nearest(layer_.stage.rounding) &&
        layer_.stage.activation_place == Place::before) {
      coverage_.faults[i].impossible = "no input gives a tie that shows in the output";
    }
    search(
        coverage_.faults[i],
        [&](int c, Bound bound) {
          return differing_sums(FaultyStage(layer_.stage, c, {}), FaultyStage(layer_.stage, c, rule), bound);
        },
        "is stored differently");
  }
  return reachable;
}

std::vector<SumRule> LayerCover::open_sum_rules() const {
  std::vector<SumRule> rules;
  for (size_t i = 0; i < checks_.size(); ++i) {
    const std::optional<Behaviour>& behaviour = checks_[i].behaviour;
    if (coverage_.faults[i].is_open() && behaviour && behaviour->sums != SumRule{}) rules.push_back(behaviour->sums);
  }
  return rules;
}

}  // namespace goldvec
