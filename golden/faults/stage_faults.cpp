// Faults between the finished sum and the stored byte.

#include "goldvec/golden/faults/fault.hpp"

namespace goldvec {
namespace {

std::string rule_names(Rounding rule) {
  return fmt::format("{} ({}{}AIE {})", name_of(rule), hls_name(rule), hls_name(rule).empty() ? "" : ", ",
                     aie_name(rule));
}

void add_rounding_faults(FaultList& list) {
  const OutputStage& stage = list.layer.stage;
  for (const Rounding rule : all_values<Rounding>()) {
    if (rule == stage.rounding) continue;
    list.add(fmt::format("rounding:{}", name_of(rule)),
             fmt::format("The hardware rounds by {}; make it {}, or quantize with --rounding {}.", rule_names(rule),
                         rule_names(stage.rounding), name_of(rule)),
             [=](Behaviour& b) { b.stage.rounding = rule; });
  }
  if (stage.product != Product::exact) {
    list.add(
        "single_rounding",
        fmt::format("The hardware keeps the whole product and rounds once; round it first, as {} does, or quantize "
                    "with --arithmetic {}.",
                    name_of(stage.product), stage.product == Product::gemmlowp ? "tflite_single" : "scaled"),
        [](Behaviour& b) { b.stage.product = Product::exact; });
    list.add_variant([](Behaviour& b) {
      b.stage.product = Product::exact;
      b.stage.rounding = Rounding::half_up;
    });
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
             fmt::format("The hardware's overflow rule is {0}; make it {1}, or quantize with --overflow {0}.",
                         name_of(rule), name_of(stage.overflow)),
             [=](Behaviour& b) { b.stage.overflow = rule; });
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
    list.add("bias:before_shift",
             "The hardware adds the bias before the shift; add it after, or quantize with --bias before.",
             place(before_shift));
    return;
  }
  list.add("bias:after_shift",
           "The hardware adds the bias after the shift; add it to the sum first, or quantize with --bias after.",
           place(after_shift));
  list.add_variant(place(after_activation));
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
    list.add(fmt::format("leaky_slope:{}", name),
             fmt::format("The hardware multiplies negative sums by {}; use the layer's negative multiplier, or "
                         "quantize with --leaky-slope {}.",
                         name, std::ldexp(numerator, -bits)),
             slope({}))
        .counted = numerator <= 1 || numerator == 13;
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
    list.add(
        "order:activation_after_shift",
        "The hardware rounds and then applies the activation; apply it first, or quantize with --activation after.",
        order(activation_after_shift));
  } else {
    list.add(
        "order:activation_before_shift",
        "The hardware applies the activation before it rounds; apply it after, or quantize with --activation before.",
        order(activation_before_shift));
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
