#include "goldvec/golden/coverage/layer_cover.hpp"

#include "goldvec/golden/coverage/saturating_pairs.hpp"
#include "goldvec/golden/faults/stage_edits.hpp"
#include "goldvec/golden/faults/stream_faults.hpp"
#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/engine/engine.hpp"

namespace goldvec {
namespace {

Behaviour rounding_by(const Layer& layer, Rounding rule) {
  Behaviour behaviour(layer);
  set_rounding(behaviour.edit_stage(), rule);
  return behaviour;
}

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
    const size_t index = i * 2654435761 % (i % 2 == 0 ? expected.size() : expected.shape().channels);
    if (replay.at(behaviour, index) != expected[index]) return true;
  }
  return !replay.differences(behaviour, expected, 1).empty();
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
  for (size_t side = 0; side < cells_under({}).size(); ++side) {
    Tensor labels(layer.shape, kInt32);
    for_each_position(layer.shape, [&](Position at) { labels.put(at, cells_under(at).at(side)); });
    if (!fault.turns(labels, Slots({}, layer.shape).arrange(labels))) return false;
  }
  return true;
}

}  // namespace

LayerCover::LayerCover(const Model& model, int index)
    : model_(model),
      layer_(model.layers[index]),
      index_(index),
      bounds_(accumulator_bounds(model, layer_)),
      right_(layer_),
      ties_up_(rounding_by(layer_, Rounding::half_up)),
      ties_down_(rounding_by(layer_, Rounding::half_down)),
      overflow_place_(edits::place_of_overflow(layer_.stage)) {
  coverage_.name = layer_.name;
  for (const Corner which : all_values<Corner>()) {
    const bool of_sums = which != Corner::lowest_input && which != Corner::border;
    coverage_.corners.push_back(
        {std::string(name_of(which)), 0,
         std::string(because(of_sums && !layer_.op->accumulates(), "the layer has no output stage"))});
  }
  if (!reads_padding(layer_, model.input_shapes(layer_)[0]))
    corner(Corner::border).impossible = "no window reaches the padding";
  if (overflow_place_) {
    const auto& narrow = std::get<steps::Narrow>(layer_.stage.steps[*overflow_place_]);
    unsaturated_ = kept_range(narrow.overflow, narrow.format);
  } else if (layer_.op->accumulates()) {
    corner(Corner::high_rail).impossible = corner(Corner::low_rail).impossible = "no step narrows the result";
  }
  for (const Bound bound : bounds_) coverage_.bound = std::max(coverage_.bound, bound.magnitude());
  add_replayed_faults();
  add_output_faults();
}

void LayerCover::add_replayed_faults() {
  for (const Fault& fault : faults_of(model_, layer_)) {
    if (!fault.counted) continue;
    const Behaviour behaviour = fault.behaviour(layer_);
    CoverItem& item = coverage_.faults.emplace_back(CoverItem{fault.id, 0, fault.harmless});
    if (item.is_open() && !behaviour.acts_after_sums() && behaviour.sum_register.bits == 0 &&
        leaves_weights_alone(layer_, behaviour.sums))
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
  for (const StreamFault& fault : stream_faults({}, layer_.shape, layer_.storage().bytes)) {
    if (!fault.counted) continue;
    const auto catches = [=](const Tensor& expected) {
      return !fault.turns(expected, Slots({}, expected.shape()).arrange(expected));
    };
    add(fault.id, catches,
        because(only_moves_equal_outputs(fault, layer_, model_.input_shapes(layer_)[0]),
                "it only exchanges outputs that are always equal"));
  }
  // For these three, the missing part is taken to hold zeros.
  const auto any_set = [](size_t first, size_t step) {
    return [=](const Tensor& expected) {
      for (size_t i = first; i < expected.size(); i += step) {
        if (expected[i] != 0) return true;
      }
      return false;
    };
  };
  const int last = layer_.shape.channels - 1;
  const bool last_is_zero = layer_.op->accumulates() && [&] {
    const StageResult lowest = right_.result(last, bounds_[last].low);
    return lowest == right_.result(last, bounds_[last].high) && lowest.output == 0;
  }();
  add("unwritten", any_set(0, 1));
  add("dropped:tile", any_set(layer_.shape.index({layer_.shape.height - 1, 0, 0}), 1));
  add("dropped:channels", any_set(last, last + 1), because(last_is_zero, "the last channel is always 0"));
  add("stale", [previous = std::optional<size_t>()](const Tensor& expected) mutable {
    const size_t hash = std::hash<std::string_view>{}({expected.data<char>(), expected.bytes().size()});
    return std::exchange(previous, hash).value_or(hash) != hash;
  });
}

void LayerCover::count_corners(const Inputs& inputs, const Tensor& all_sums) {
  const std::vector<NumberFormat> formats = model_.input_formats(layer_);
  for (size_t i = 0; i < inputs.size(); ++i) {
    corner(Corner::lowest_input).hits += inputs[i]->visit([&]<class T>(std::span<const T> values) {
      return std::count(values.begin(), values.end(), static_cast<T>(formats[i].lowest()));
    });
  }
  const Shape input = model_.input_shapes(layer_)[0];
  const size_t events = inputs[0]->size() / input.size();
  const Window& window = layer_.window;
  const bool padded = corner(Corner::border).impossible.empty();
  const auto on_border = [&](Position at) {
    const int top = window.y.start(at.y % layer_.shape.height);
    const int left = window.x.start(at.x);
    return padded && !(input.contains(top, left) && input.contains(top + window.y.size - 1, left + window.x.size - 1));
  };
  const auto count = [&](Corner which, bool hit) { corner(which).hits += hit ? 1 : 0; };
  const Shape pixels = Shape{layer_.shape.height, layer_.shape.width, 1}.stacked(events);
  if (!layer_.op->accumulates())
    return for_each_position(
        pixels, [&](Position at) { corner(Corner::border).hits += on_border(at) ? layer_.shape.channels : 0; });
  const OutputStage before_overflow{
      {layer_.stage.steps.begin(), layer_.stage.steps.begin() + static_cast<ptrdiff_t>(overflow_place_.value_or(0))}};
  const int channels = layer_.shape.channels;
  std::vector<int64_t> sums(channels), unbounded, up, down;
  for_each_position(pixels, [&](Position at) {
    all_sums.read(layer_.shape.index(at), sums);
    unbounded = up = down = sums;
    apply_stage(before_overflow, channels, unbounded);
    // A tie counts only if the way it is broken shows in the output.
    apply_stage(ties_up_.stage(), channels, up);
    apply_stage(ties_down_.stage(), channels, down);
    const bool is_on_border = on_border(at);
    for (int c = 0; c < channels; ++c) {
      if (up[c] != down[c])
        count(sums[c] + layer_.stage.first_bias(c) >= 0 ? Corner::positive_tie : Corner::negative_tie, true);
      const bool is_high = overflow_place_ && unbounded[c] > unsaturated_.high;
      const bool is_low = overflow_place_ && unbounded[c] < unsaturated_.low;
      count(Corner::high_rail, is_high);
      count(Corner::low_rail, is_low);
      count(Corner::border, is_on_border && !is_high && !is_low);
      const int64_t magnitude = Bound{sums[c], sums[c]}.magnitude();
      count(Corner::bound, magnitude == coverage_.bound);
      coverage_.largest_sum = std::max(coverage_.largest_sum, magnitude);
    }
  });
}

void LayerCover::replay_open_faults(const Case& item, Replay& replay) {
  for (size_t i = 0; i < checks_.size(); ++i) {
    if (coverage_.faults[i].is_open() && checks_[i].catches(replay, item.tensors[index_])) coverage_.faults[i].hits = 1;
  }
}

void LayerCover::observe_events(const Case& events) {
  // A fault that changes the sums is replayed event by event, and few that these miss would show later.
  constexpr size_t kMostReplayed = 1024;
  const Inputs inputs = inputs_of(layer_, events.tensors);
  const Tensor& outputs = events.tensors[index_];
  const Tensor sums = layer_.op->accumulates() ? engine::accumulate(model_, layer_, inputs, events.count) : outputs;
  count_corners(inputs, sums);
  for (size_t i = 0; i < checks_.size(); ++i) {
    const std::optional<Behaviour>& behaviour = checks_[i].behaviour;
    if (!coverage_.faults[i].is_open() || !behaviour || behaviour->sums != SumRule{}) continue;
    std::vector<int64_t> values = sums.values();
    behaviour->outputs(values);
    coverage_.faults[i].hits = IntegerArray(values, outputs.storage()) != outputs ? 1 : 0;
  }
  const auto has_open_fault = [&] {
    return std::any_of(coverage_.faults.begin(), coverage_.faults.end(), std::mem_fn(&CoverItem::is_open));
  };
  for (size_t event = 0; event < events.count && events_replayed_ < kMostReplayed && has_open_fault();
       ++event, ++events_replayed_) {
    const Case item = events.event(model_, event);
    Replay replay(model_, layer_, inputs_of(layer_, item.tensors), item.pixels);
    replay_open_faults(item, replay);
  }
}

bool LayerCover::observe(const Case& item) {
  const auto open = [&] {
    const auto count = [](const auto& items) {
      return std::count_if(items.begin(), items.end(), std::mem_fn(&CoverItem::is_open));
    };
    return count(coverage_.corners) + count(coverage_.faults);
  };
  const auto before = open();
  if (item.count > 1) {
    observe_events(item);
  } else {
    const Inputs inputs = inputs_of(layer_, item.tensors);
    Replay replay(model_, layer_, inputs, item.pixels);
    count_corners(inputs, layer_.op->accumulates() ? replay.sums() : item.tensors[index_]);
    replay_open_faults(item, replay);
  }
  return open() < before;
}

SumRanges LayerCover::sums_with_ties(int channel, Bound side) const {
  const std::optional<StandardStage> stage =
      layer_.quantization.fits_a_byte() ? std::nullopt : StandardStage::match(layer_.stage);
  const bool rounds_once = stage && stage->product == Product::exact && stage->activation_place == Place::before &&
                           stage->bias_fraction.empty() && !stage->bias_wraps;
  if (!rounds_once) return differing_sums(step_function(ties_up_, channel), step_function(ties_down_, channel), side);
  // A wide output has too many steps to bisect. Its ties are the odd multiples of one power of two.
  constexpr size_t kMostTies = 600;
  constexpr int kMostTried = 1 << 17;
  const int64_t bias = stage->bias[channel];
  const int64_t sign = side.low + bias < 0 ? -1 : 1;
  const Factor factor = layer_.stage.find<steps::Scale>()->factor(channel, sign);
  const int power = factor.shift - 1 - std::countr_zero(static_cast<uint32_t>(factor.multiplier));
  SumRanges ties;
  if (factor.multiplier == 0 || power < 0) return ties;
  const Bound reach = sign > 0 ? Bound{side.low + bias, side.high + bias} : Bound{-side.high - bias, -side.low - bias};
  int tried = 0;
  for (int64_t odd = reach.low >> power | 1; odd <= reach.high >> power; odd += 2) {
    const int64_t sum = sign * (odd << power) - bias;
    if (side.holds({sum, sum}) && ties_up_.output(channel, sum) != ties_down_.output(channel, sum))
      ties.ranges.push_back({sum, sum});
    const int64_t unbounded = right_.result(channel, sum, overflow_place_.value()).output;
    const bool stays_saturated = sign > 0 ? unbounded > unsaturated_.high + 1 : unbounded < unsaturated_.low - 1;
    if (stays_saturated && stage->overflow != Overflow::wrap) break;
    ties.complete = ++tried < kMostTried && ties.ranges.size() < kMostTies;
    if (!ties.complete) break;
  }
  return ties;
}

SumRanges LayerCover::sums_changed_by(const Behaviour& behaviour, int channel, Bound bound) const {
  const auto differing = [&](Bound part) {
    return differing_sums(step_function(right_, channel), step_function(behaviour, channel), part);
  };
  const bool has_same_stage = behaviour.stuck_high == 0 && behaviour.stuck_low == 0 &&
                              (!behaviour.has_edited_stage() || edits::is_unchanged(behaviour.stage(), layer_.stage));
  if (!has_same_stage) return differing(bound);
  // Only sums that the register does not hold can differ. A wide output has too many steps to bisect them all.
  const Bound held = behaviour.held_sums(channel);
  SumRanges changed;
  if (bound.low < held.low) changed = differing({bound.low, std::min(bound.high, held.low - 1)});
  if (bound.high <= held.high) return changed;
  const SumRanges above = differing({std::max(bound.low, held.high + 1), bound.high});
  changed.ranges.insert(changed.ranges.end(), above.ranges.begin(), above.ranges.end());
  changed.complete = changed.complete && above.complete;
  return changed;
}

SumRanges LayerCover::ties_changed_by(const Behaviour& behaviour, int channel, Bound bound) const {
  SumRanges changed;
  for (const Corner side : {Corner::positive_tie, Corner::negative_tie}) {
    const SumRanges ties = goal_of(side)(channel, bound);
    changed.complete = changed.complete && ties.complete;
    for (const Bound range : ties.ranges) {
      const bool may_differ =
          range.low < range.high || behaviour.output(channel, range.low) != right_.output(channel, range.low);
      if (may_differ) changed.ranges.push_back(range);
    }
  }
  return changed;
}

SumGoal LayerCover::goal_of(Corner which) const {
  return [which, this](int c, Bound bound) -> SumRanges {
    const int64_t largest = coverage_.bound;
    if (which == Corner::bound) {
      if (bound.magnitude() < largest) return {};
      return {{bound.high == largest ? Bound{largest, largest} : Bound{-largest, -largest}}};
    }
    if (which == Corner::high_rail || which == Corner::low_rail) {
      const auto is_beyond = [&](int64_t sum) {
        const auto [unbounded, piece] = right_.result(c, sum, overflow_place_.value());
        const bool is_past = which == Corner::high_rail ? unbounded > unsaturated_.high : unbounded < unsaturated_.low;
        return StageResult{is_past ? 1 : 0, piece};
      };
      return differing_sums(
          is_beyond, [](int64_t) { return StageResult{}; }, bound);
    }
    const int64_t zero = -layer_.stage.first_bias(c);
    const Bound side = which == Corner::positive_tie ? Bound{std::max(zero, bound.low), bound.high}
                                                     : Bound{bound.low, std::min(zero - 1, bound.high)};
    return side.low > side.high ? SumRanges{} : sums_with_ties(c, side);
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
  const auto* scale = layer_.stage.find<steps::Scale>();
  // With one rounding, every nearest rule lies between the two that the ties were searched with.
  const auto only_breaks_ties_otherwise = [&](const Behaviour& behaviour) {
    const auto* edited = behaviour.stage().find<steps::Scale>();
    if (scale == nullptr || edited == nullptr || std::min(scale->rounding, edited->rounding) < Rounding::half_up)
      return false;
    const bool rounds_once = StandardStage::match(layer_.stage) && !edits::has_late_slope(layer_.stage);
    return rounds_once && edited->rounding != scale->rounding &&
           behaviour.stage() == rounding_by(layer_, edited->rounding).stage();
  };
  for (size_t i = 0; i < checks_.size(); ++i) {
    const std::optional<Behaviour>& behaviour = checks_[i].behaviour;
    if (!behaviour || behaviour->sums != SumRule{}) continue;
    if (tieless && only_breaks_ties_otherwise(*behaviour))
      coverage_.faults[i].impossible = "no input gives a tie that shows in the output";
    const bool is_among_ties = !layer_.quantization.fits_a_byte() && only_breaks_ties_otherwise(*behaviour);
    const auto changed = [&](int c, Bound bound) {
      return is_among_ties ? ties_changed_by(*behaviour, c, bound) : sums_changed_by(*behaviour, c, bound);
    };
    search(coverage_.faults[i], changed, "is stored differently");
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
