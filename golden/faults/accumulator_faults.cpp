// Faults in the register that holds a sum.

#include "goldvec/golden/faults/fault.hpp"

namespace goldvec {
namespace {

void add_register_faults(FaultList& list, int bits, Overflow overflow, bool is_counted) {
  const Layer& layer = list.layer;
  const int needed = layer.proven.sum_bits;
  const bool saturates = overflow == Overflow::saturate;
  const auto narrow = [=](bool with_bias) {
    return [=](Behaviour& b) { b.sum_register = {bits, overflow, with_bias}; };
  };
  list.add(fmt::format("accumulator:{}:{}", name_of(overflow), bits),
           fmt::format("The accumulator {} at {} bits; this layer's products need {}, and its bias may need more.",
                       saturates ? "saturates" : "wraps", bits, needed),
           narrow(false))
      .counted = is_counted;
  list.add_variant(narrow(true));
  if (!saturates || !layer.is(ops::conv) || bits > needed || bits == 31) return;
  for (const bool starts_at_bias : {false, true}) {
    for (const bool by_channel : {false, true}) {
      list.add_variant([=](Behaviour& b) {
        b.sums.adder = SumRule::Adder::saturating;
        b.sums.adder_bits = bits;
        b.sums.adder_starts_at_bias = starts_at_bias;
        b.sums.adds_by_channel = by_channel;
      });
    }
  }
}

/// For a layer whose accumulator is not simply wide enough.
void add_departures(FaultList& list) {
  const Accumulator own = list.layer.accumulator;
  const auto add = [&](const std::string& id, const std::string& fix, auto change) -> Fault& {
    return list.add(id, fix, [=](Behaviour& b) {
      b.sums.accumulator = b.sums.accumulator.value_or(own);
      change(*b.sums.accumulator);
    });
  };
  const auto option = [&](const std::string& text) {
    return list.model.has_quantized_source() ? std::vector<std::string>{} : std::vector{text};
  };
  if (own.product_shift != 0) {
    list.add("product_shift:after_sum",
             fmt::format("The hardware adds whole products and shifts their sum; shift each product by {} first.",
                         own.product_shift),
             [](Behaviour& b) { b.sums.shifts_after_adding = true; });
    for (const Rounding rule : all_values<Rounding>()) {
      if (rule == own.product_rounding) continue;
      Fault& fault = add(fmt::format("product_rounding:{}", name_of(rule)),
                         fmt::format("The hardware rounds each product by {}; make it {}.", name_of(rule),
                                     name_of(own.product_rounding)),
                         [=](Accumulator& changed) { changed.product_rounding = rule; });
      fault.counted = rule == Rounding::floor || rule == Rounding::half_up;
      fault.options = option(fmt::format("--product-rounding {}", name_of(rule)));
    }
  }
  if (own.bits == 0) return;
  add("accumulator:wide", fmt::format("The hardware's accumulator never overflows; give it {} bits.", own.bits),
      [](Accumulator& changed) { changed.bits = 0; })
      .counted = false;
  for (const Overflow rule : all_values<Overflow>()) {
    if (rule == own.overflow) continue;
    Fault& fault =
        add(fmt::format("accumulator_overflow:{}", name_of(rule)),
            fmt::format("The accumulator's overflow rule is {}; make it {}.", name_of(rule), name_of(own.overflow)),
            [=](Accumulator& changed) { changed.overflow = rule; });
    fault.counted = false;
    fault.options = option(fmt::format("--accumulator-overflow {}", name_of(rule)));
  }
  if (!own.saturates()) return;
  const AxisOrder other = own.order == AxisOrder::hwc ? AxisOrder::chw : AxisOrder::hwc;
  Fault& fault = add(fmt::format("accumulator_order:{}", name_of(other)),
                     fmt::format("The hardware adds the products in {} order; add them in {} order.", name_of(other),
                                 name_of(own.order)),
                     [=](Accumulator& changed) { changed.order = other; });
  fault.counted = false;
  fault.options = option(fmt::format("--accumulator-order {}", name_of(other)));
}

}  // namespace

void add_accumulator_faults(FaultList& list) {
  const Layer& layer = list.layer;
  const int needed = layer.proven.sum_bits;
  const int narrowest = list.model.input_formats(layer)[0].bits < 8 ? 4 : 8;
  // With its bias, a sum may need more bits than the products do.
  const int widest = std::clamp(needed + (needed > 32 ? 2 : 0), 31, 63);
  for (int bits = narrowest; bits <= widest; ++bits) {
    const bool is_typical = bits == 16 || bits == 24 || bits == 32 || bits == needed - 1;
    for (const Overflow overflow : {Overflow::wrap, Overflow::saturate})
      add_register_faults(list, bits, overflow, is_typical);
  }
  if (!layer.accumulator.is_exact() && layer.is(ops::conv)) add_departures(list);
}

}  // namespace goldvec
