// Faults between the finished sum and the stored output.

#include <cmath>
#include "goldvec/golden/faults/fault.hpp"
#include "goldvec/golden/faults/stage_edits.hpp"

namespace goldvec {
namespace {

std::string rule_names(Rounding rule) {
  return fmt::format("{} ({}{}AIE {})", name_of(rule), hls_name(rule), hls_name(rule).empty() ? "" : ", ",
                     aie_name(rule));
}

using Options = std::vector<std::string>;

/// A fault that edits the list of steps.
template <class Edit, class... Arguments>
auto editing(Edit edit, Arguments... arguments) {
  return [=](Behaviour& behaviour) { edit(behaviour.edit_stage(), arguments...); };
}

/// The rule of the first step that rounds, if any does.
std::optional<Rounding> rounding_of(const OutputStage& stage) {
  const size_t end = stage.place_of<steps::Interpolate>().value_or(stage.steps.size());
  for (const steps::Step& step : std::span(stage.steps).first(end)) {
    if (const auto* scale = std::get_if<steps::Scale>(&step)) return scale->rounding;
    if (const auto* round = std::get_if<steps::Round>(&step)) return round->rounding;
  }
  return std::nullopt;
}

Product product_of(const OutputStage& stage) {
  const auto* scale = stage.find<steps::Scale>();
  return scale == nullptr ? Product::exact : scale->product;
}

std::optional<Overflow> overflow_of(const OutputStage& stage) {
  const std::optional<size_t> place = edits::place_of_overflow(stage);
  return place ? std::optional(std::get<steps::Narrow>(stage.steps[*place]).overflow) : std::nullopt;
}

int longest_shift_of(const OutputStage& stage) {
  const auto longest = [](const std::vector<int32_t>& shifts) {
    return *std::max_element(shifts.begin(), shifts.end());
  };
  if (const auto* scale = stage.find<steps::Scale>()) {
    const auto* leak = stage.find<steps::Leak>();
    return longest(scale->negative.shifts) + (leak == nullptr ? 0 : longest(leak->slope.shifts));
  }
  return longest(stage.find<steps::Round>()->shifts);
}

/// For a file that was already quantized, any option of the arithmetic replaces all of its rules. A user's own integers
/// take no option.
Options rule_options(const FaultList& list, std::optional<Rounding> rounding, std::optional<Overflow> overflow) {
  const OutputStage& stage = list.layer.stage;
  const bool names_all = list.model.has_quantized_source();
  if (list.model.has_own_integers() || !rounding || !overflow || (names_all && product_of(stage) != Product::exact))
    return {};
  Options options;
  if (names_all || rounding != rounding_of(stage)) options.push_back(fmt::format("--rounding {}", name_of(*rounding)));
  if (overflow != overflow_of(stage) || (names_all && overflow != Overflow::saturate))
    options.push_back(fmt::format("--overflow {}", name_of(*overflow)));
  return options;
}

/// For options that only a float network takes.
Options unless_quantized(const FaultList& list, Options options) {
  return list.model.has_quantized_source() ? Options{} : std::move(options);
}

std::string slope_option(Factor slope) {
  return fmt::format("--leaky-slope {}", std::ldexp(slope.multiplier, -slope.shift));
}

void add_single_rounding(FaultList& list, Product product, Rounding own_rule) {
  const auto keep_product = [](OutputStage& stage, Rounding rule) {
    stage.find<steps::Scale>()->product = Product::exact;
    set_rounding(stage, rule);
  };
  const std::string arithmetic = product == Product::gemmlowp ? "--arithmetic tflite_single" : "--arithmetic scaled";
  const bool takes_options = !list.model.has_own_integers();
  list.add("single_rounding",
           fmt::format("The hardware keeps the whole product and rounds once; round it first, as {} does.",
                       name_of(product)),
           editing(keep_product, Rounding::half_up))
      .options = takes_options ? Options{arithmetic} : Options{};
  list.add_variant([](Behaviour& b) { b.edit_stage().find<steps::Scale>()->product = Product::exact; }).options =
      takes_options ? Options{arithmetic, fmt::format("--rounding {}", name_of(own_rule))} : Options{};
}

void add_rounding_faults(FaultList& list) {
  const OutputStage& stage = list.layer.stage;
  const std::optional<Rounding> own_rule = rounding_of(stage);
  if (!own_rule) return;
  for (const Rounding rule : all_values<Rounding>()) {
    if (rule == own_rule) continue;
    list.add(fmt::format("rounding:{}", name_of(rule)),
             fmt::format("The hardware rounds by {}; make it {}.", rule_names(rule), rule_names(*own_rule)),
             editing(set_rounding, rule))
        .options = rule_options(list, rule, overflow_of(stage));
  }
  const Product product = product_of(stage);
  if (product != Product::exact) add_single_rounding(list, product, *own_rule);
  list.add("double_rounding:gemmlowp",
           "The hardware rounds after the multiplier and again after the shift, as gemmlowp does; keep the whole "
           "product and round once.",
           editing(edits::round_as_gemmlowp));
  for (int bits = 1; bits < (product == Product::exact ? std::clamp(longest_shift_of(stage), 2, 25) : 2); ++bits) {
    list.add(fmt::format("double_rounding:{}", bits),
             fmt::format("The hardware first rounds to {} fraction bits and then to a whole number; round once.", bits),
             editing(edits::round_twice, bits))
        .counted = bits == 1;
  }
  for (const int extra : {1, -1}) {
    list.add(fmt::format("shift:{:+}", extra),
             fmt::format("The hardware shifts by one bit too {}; shift by exactly the stored amount.",
                         extra > 0 ? "many" : "few"),
             editing(edits::shift_further, extra));
  }
  list.add("constants:first_channel",
           "The hardware uses channel 0's multiplier and shift for every channel; index them by output channel.",
           editing(edits::use_first_channels_factors));
}

void add_overflow_faults(FaultList& list) {
  const OutputStage& stage = list.layer.stage;
  const std::optional<Overflow> own_rule = overflow_of(stage);
  for (const Overflow rule : all_values<Overflow>()) {
    if (!own_rule || rule == own_rule) continue;
    list.add(fmt::format("overflow:{}", name_of(rule)),
             fmt::format("The hardware's overflow rule is {}; make it {}.", name_of(rule), name_of(*own_rule)),
             editing(edits::set_overflow, rule))
        .options = rule_options(list, rounding_of(stage), rule);
  }
}

void add_bias_faults(FaultList& list) {
  using enum edits::BiasPlace;
  const OutputStage& stage = list.layer.stage;
  const auto place = [](edits::BiasPlace where) { return editing(edits::move_bias, where); };
  if (stage.find<steps::Bias>() == nullptr) return;
  list.add("bias:missing", "The hardware adds no bias; load it and add it.", place(nowhere));
  if (!rounding_of(stage)) return;
  if (stage.place_of<steps::Bias>() != 0) {
    list.add("bias:before_shift", "The hardware adds the bias before the shift; add it after.", place(before_shift))
        .options = unless_quantized(list, {"--bias before", "--activation after"});
    return;
  }
  list.add("bias:after_shift", "The hardware adds the bias after the shift; add it to the sum first.",
           place(after_shift))
      .options = unless_quantized(list, {"--bias after"});
  list.add_variant(place(after_activation)).options = {};
  list.add_variant(place(shifted_apart));
}

void add_slope_fault(FaultList& list, Factor slope) {
  const OutputStage& stage = list.layer.stage;
  const std::string name = slope_name(slope);
  Fault& fault =
      list.add(fmt::format("leaky_slope:{}", name),
               fmt::format("The hardware multiplies negative sums by {}; use the layer's negative multiplier.", name),
               editing(edits::set_slope, slope, std::optional<Rounding>()));
  fault.counted = slope.multiplier <= 1 || slope.multiplier == 13;
  fault.applies_last = true;
  if (stage.activation == Activation::leaky) fault.options = unless_quantized(list, {slope_option(slope)});
  const auto* scale = stage.find<steps::Scale>();
  const bool has_one_shift =
      scale != nullptr && scale->negative.shifts == scale->positive.shifts && !edits::has_late_slope(stage);
  for (const Rounding folded : {Rounding::floor, Rounding::half_up, Rounding::half_even}) {
    if (slope.shift > 0 && has_one_shift) list.add_variant(editing(edits::set_slope, slope, std::optional(folded)));
  }
}

void add_activation_faults(FaultList& list) {
  using enum edits::SlopePlace;
  const OutputStage& stage = list.layer.stage;
  if (stage.find<steps::Lookup>() != nullptr || stage.find<steps::Interpolate>() != nullptr)
    list.add("table:skipped", "The hardware stores the table's index; look it up in the table.",
             editing(edits::skip_table));
  if (!rounding_of(stage)) return;
  const bool leaks = edits::has_slope(stage);
  // A layer that should not leak can only have been given ReLU or the cheapest slope.
  for (const Factor slope : std::span(kCommonSlopes).first(leaks ? kCommonSlopes.size() : 3))
    add_slope_fault(list, slope);
  if (!leaks) return;
  const auto order = [](edits::SlopePlace where) { return editing(edits::move_slope, where); };
  if (!edits::has_late_slope(stage)) {
    list.add("order:activation_after_shift", "The hardware rounds and then applies the activation; apply it first.",
             order(after_shift))
        .options = unless_quantized(list, {"--activation after"});
  } else {
    Fault& fault =
        list.add("order:activation_before_shift",
                 "The hardware applies the activation before it rounds; apply it after.", order(before_shift));
    // The early activation would otherwise get the network's own slope, and not the hardware's few bits of it.
    if (stage.place_of<steps::Bias>() == 0)
      fault.options = unless_quantized(list, {"--activation before", slope_option(edits::late_slope_of(stage, 0))});
  }
  list.add(
      "order:activation_after_overflow",
      "The hardware cuts the result to the output's width before the activation; apply the activation at full width.",
      order(after_overflow));
  list.add("order:activation_before_bias", "The hardware applies the activation before the bias; add the bias first.",
           order(before_bias));
}

void add_stuck_bits(FaultList& list) {
  for (int bit = 0; bit < list.layer.quantization.bits; ++bit) {
    for (const bool high : {false, true}) {
      list.add(fmt::format("stuck_bit:{}={:d}", bit, high),
               fmt::format("Bit {} of every output is {:d}; check that wire, and the widths and casts on its way.", bit,
                           high),
               [=](Behaviour& b) { (high ? b.stuck_high : b.stuck_low) = uint64_t{1} << bit; })
          .search = Fault::Search::alone;
    }
  }
}

void add_zero_point_faults(FaultList& list) {
  const std::string_view none =
      because(list.layer.stage.find<steps::Offset>() == nullptr, "the output's zero point is 0");
  list.add("zero_point:output", "The hardware does not add the output's zero point; add it before saturating.",
           editing(edits::drop_zero_point), none);
  list.add("order:zero_point_after_overflow", "The hardware saturates and then adds the zero point; add it first.",
           editing(edits::add_zero_point_after_overflow), none);
}

}  // namespace

void add_stage_faults(FaultList& list) {
  add_stuck_bits(list);
  if (!list.layer.op->accumulates()) return;
  for (const auto add_family : {add_rounding_faults, add_overflow_faults, add_accumulator_faults, add_bias_faults,
                                add_activation_faults, add_zero_point_faults})
    add_family(list);
}

}  // namespace goldvec
