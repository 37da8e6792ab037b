// Faults between the finished sum and the stored byte.

#include "goldvec/golden/faults/fault.hpp"

namespace goldvec {
namespace {

std::string rule_names(Rounding rule) {
  return fmt::format("{} ({}{}AIE {})", name_of(rule), hls_name(rule), hls_name(rule).empty() ? "" : ", ",
                     aie_name(rule));
}

using Options = std::vector<std::string>;

/// For a file that was already quantized, any option of the arithmetic replaces all of its rules.
Options rule_options(const FaultList& list, Rounding rounding, Overflow overflow) {
  const OutputStage& stage = list.layer.stage;
  const bool names_all = list.model.has_quantized_source();
  if (names_all && stage.product != Product::exact) return {};
  Options options;
  if (names_all || rounding != stage.rounding) options.push_back(fmt::format("--rounding {}", name_of(rounding)));
  if (overflow != stage.overflow || (names_all && overflow != Overflow::saturate))
    options.push_back(fmt::format("--overflow {}", name_of(overflow)));
  return options;
}

/// For options that only a float network takes.
Options unless_quantized(const FaultList& list, Options options) {
  return list.model.has_quantized_source() ? Options{} : std::move(options);
}

std::string slope_option(int32_t numerator, int bits) {
  return fmt::format("--leaky-slope {}", std::ldexp(numerator, -bits));
}

void add_rounding_faults(FaultList& list) {
  const OutputStage& stage = list.layer.stage;
  for (const Rounding rule : all_values<Rounding>()) {
    if (rule == stage.rounding) continue;
    list.add(fmt::format("rounding:{}", name_of(rule)),
             fmt::format("The hardware rounds by {}; make it {}.", rule_names(rule), rule_names(stage.rounding)),
             [=](Behaviour& b) { b.stage.rounding = rule; })
        .options = rule_options(list, rule, stage.overflow);
  }
  if (stage.product != Product::exact) {
    const std::string arithmetic =
        stage.product == Product::gemmlowp ? "--arithmetic tflite_single" : "--arithmetic scaled";
    list.add("single_rounding",
             fmt::format("The hardware keeps the whole product and rounds once; round it first, as {} does.",
                         name_of(stage.product)),
             [](Behaviour& b) {
               b.stage.product = Product::exact;
               b.stage.rounding = Rounding::half_up;
             })
        .options = {arithmetic};
    list.add_variant([](Behaviour& b) { b.stage.product = Product::exact; }).options = {
        arithmetic, fmt::format("--rounding {}", name_of(stage.rounding))};
  }
  list.add("double_rounding:gemmlowp",
           "The hardware rounds after the multiplier and again after the shift, as gemmlowp does; keep the whole "
           "product and round once.",
           [](Behaviour& b) { b.stage.early_rounding_bits = StageRule::kGemmlowp; });
  const int longest = *std::max_element(stage.shift.begin(), stage.shift.end()) + stage.negative_shift;
  for (int bits = 1; bits < (stage.product == Product::exact ? std::clamp(longest, 2, 25) : 2); ++bits) {
    list.add(fmt::format("double_rounding:{}", bits),
             fmt::format("The hardware first rounds to {} fraction bits and then to a whole number; round once.", bits),
             [=](Behaviour& b) { b.stage.early_rounding_bits = bits; })
        .counted = bits == 1;
  }
  for (const int extra : {1, -1}) {
    list.add(fmt::format("shift:{:+}", extra),
             fmt::format("The hardware shifts by one bit too {}; shift by exactly the stored amount.",
                         extra > 0 ? "many" : "few"),
             [=](Behaviour& b) { b.stage.extra_shift = extra; });
  }
  list.add("constants:first_channel",
           "The hardware uses channel 0's multiplier and shift for every channel; index them by output channel.",
           [](Behaviour& b) { b.stage.first_channels_constants = true; });
}

void add_width_faults(FaultList& list) {
  const OutputStage& stage = list.layer.stage;
  for (const Overflow rule : all_values<Overflow>()) {
    if (rule == stage.overflow) continue;
    list.add(fmt::format("overflow:{}", name_of(rule)),
             fmt::format("The hardware's overflow rule is {}; make it {}.", name_of(rule), name_of(stage.overflow)),
             [=](Behaviour& b) { b.stage.overflow = rule; })
        .options = rule_options(list, stage.rounding, rule);
  }
  const int needed = accumulator_bits(accumulator_bounds(list.model, list.layer));
  // With its bias, a sum may need more bits than the products do.
  for (int bits = 8; bits < 32; ++bits) {
    for (const bool saturates : {false, true}) {
      const auto narrow = [=](bool with_bias) {
        return [=](Behaviour& b) {
          b.stage.sum_bits = bits;
          b.stage.sum_saturates = saturates;
          b.stage.sum_includes_bias = with_bias;
        };
      };
      list.add(fmt::format("accumulator:{}:{}", saturates ? "saturate" : "wrap", bits),
               fmt::format("The accumulator {} at {} bits; this layer's products need {}, and its bias may need more.",
                           saturates ? "saturates" : "wraps", bits, needed),
               narrow(false))
          .counted = bits == 16 || bits == 24 || bits == needed - 1;
      list.add_variant(narrow(true));
      for (int form = 0; saturates && list.layer.is(ops::conv) && bits <= std::min(needed, 30) && form < 4; ++form) {
        list.add_variant([=](Behaviour& b) {
          b.sums.adder = SumRule::Adder::saturating;
          b.sums.adder_bits = bits;
          b.sums.adder_starts_at_bias = form / 2 != 0;
          b.sums.adds_by_channel = form % 2 != 0;
        });
      }
    }
  }
}

void add_bias_faults(FaultList& list) {
  using enum StageRule::Bias;
  const auto place = [](StageRule::Bias bias) { return [=](Behaviour& b) { b.stage.bias = bias; }; };
  list.add("bias:missing", "The hardware adds no bias; load it and add it.", place(missing));
  if (list.layer.stage.bias_place == Place::after) {
    list.add("bias:before_shift", "The hardware adds the bias before the shift; add it after.", place(before_shift))
        .options = {"--bias before", "--activation after"};
    return;
  }
  list.add("bias:after_shift", "The hardware adds the bias after the shift; add it to the sum first.",
           place(after_shift))
      .options = unless_quantized(list, {"--bias after"});
  list.add_variant(place(after_activation)).options = {};
  list.add_variant(place(shifted_apart));
}

void add_activation_faults(FaultList& list) {
  using enum StageRule::Order;
  const OutputStage& stage = list.layer.stage;
  if (!stage.table.empty())
    list.add("table:skipped", "The hardware stores the table's index; look it up in the table.",
             [](Behaviour& b) { b.stage.skips_table = true; });
  const auto add_slope = [&](int32_t numerator, int bits) {
    const std::string name = slope_name(numerator, bits);
    const auto slope = [=](std::optional<Rounding> folded) {
      return [=](Behaviour& b) { b.stage.slope = {numerator, bits, folded}; };
    };
    Fault& fault =
        list.add(fmt::format("leaky_slope:{}", name),
                 fmt::format("The hardware multiplies negative sums by {}; use the layer's negative multiplier.", name),
                 slope({}));
    fault.counted = numerator <= 1 || numerator == 13;
    if (stage.activation == Activation::leaky) fault.options = unless_quantized(list, {slope_option(numerator, bits)});
    for (const Rounding folded : {Rounding::floor, Rounding::half_up, Rounding::half_even}) {
      if (bits > 0 && stage.negative_shift == 0) list.add_variant(slope(folded));
    }
  };
  const bool leaks = stage.activation == Activation::leaky || stage.activation == Activation::relu;
  // A layer that should not leak can only have been given ReLU or the cheapest slope.
  for (const auto& [numerator, bits] : std::span(kCommonSlopes).first(leaks ? kCommonSlopes.size() : 3))
    add_slope(numerator, bits);
  if (!leaks) return;
  const auto order = [](StageRule::Order value) { return [=](Behaviour& b) { b.stage.order = value; }; };
  if (stage.activation_place == Place::before) {
    list.add("order:activation_after_shift", "The hardware rounds and then applies the activation; apply it first.",
             order(activation_after_shift))
        .options = unless_quantized(list, {"--activation after"});
  } else {
    Fault& fault = list.add("order:activation_before_shift",
                            "The hardware applies the activation before it rounds; apply it after.",
                            order(activation_before_shift));
    // The early activation would otherwise get the network's own slope, and not the hardware's few bits of it.
    const auto [numerator, bits] = late_slope_of(stage, 0);
    if (stage.bias_place == Place::before) fault.options = {"--activation before", slope_option(numerator, bits)};
  }
  list.add("order:activation_after_overflow",
           "The hardware cuts the result to a byte before the activation; apply the activation at full width.",
           order(activation_after_overflow));
  list.add("order:activation_before_bias", "The hardware applies the activation before the bias; add the bias first.",
           order(activation_before_bias));
}

void add_stuck_bits(FaultList& list) {
  for (int bit = 0; bit < 8; ++bit) {
    for (const bool high : {false, true}) {
      list.add(fmt::format("stuck_bit:{}={:d}", bit, high),
               fmt::format("Bit {} of every output is {:d}; check that wire, and the widths and casts on its way.", bit,
                           high),
               [=](Behaviour& b) { (high ? b.stage.stuck_high : b.stage.stuck_low) = static_cast<uint8_t>(1 << bit); })
          .search = Fault::Search::alone;
    }
  }
}

}  // namespace

void add_stage_faults(FaultList& list) {
  add_stuck_bits(list);
  if (!list.layer.op->accumulates()) return;
  for (const auto add_family : {add_rounding_faults, add_width_faults, add_bias_faults, add_activation_faults})
    add_family(list);
  const std::string_view no_zero_point = because(list.layer.stage.type.zero_point == 0, "the output's zero point is 0");
  list.add(
      "zero_point:output", "The hardware does not add the output's zero point; add it before saturating.",
      [](Behaviour& b) { b.stage.drops_zero_point = true; }, no_zero_point);
  list.add(
      "order:zero_point_after_overflow", "The hardware saturates and then adds the zero point; add it first.",
      [](Behaviour& b) { b.stage.zero_point_after_overflow = true; }, no_zero_point);
}

}  // namespace goldvec
