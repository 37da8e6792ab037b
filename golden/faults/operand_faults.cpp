// Faults in what is multiplied, and in how products are added.

#include <set>

#include "goldvec/golden/faults/fault.hpp"

namespace goldvec {
namespace {

void add_picture_faults(FaultList& list) {
  const int channels = list.model.layers[0].shape.channels;
  if (channels == 3) {
    list.add("input:bgr",
             list.model.intakes[0].bgr ? "The hardware's picture is RGB; feed it BGR."
                                       : "The hardware's picture is BGR; feed it RGB.",
             [](Behaviour& b) { b.sums.input = SumRule::Input::reversed_channels; })
        .search = Fault::Search::alone;
  }
  const std::string_view other = name_of(opposite(list.model.resize));
  Fault& fault = list.add(
      fmt::format("input:{}", other),
      fmt::format("The hardware's picture was fitted by {}; use {}.", other, name_of(list.model.resize)),
      [](Behaviour& b) { b.sums.input = SumRule::Input::other_resize; },
      because(channels != 1 && channels != 3, "the input is not a picture"));
  fault.search = Fault::Search::alone;
  fault.options = {fmt::format("--resize {}", other)};
}

/// Whether two adjacent products of unsigned bytes and these weights can leave 16 bits.
bool pairs_can_saturate(const Weights& weights) {
  for (int filter = 0; filter < std::ssize(weights.zero_points); ++filter) {
    const std::vector<int64_t> centred = weights.centred(filter);
    for (size_t k = 0; k < centred.size(); k += 2) {
      const int64_t first = centred[k];
      const int64_t second = k + 1 < centred.size() ? centred[k + 1] : 0;
      if (std::max({std::abs(first), std::abs(second), std::abs(first + second)}) > 128) return true;
    }
  }
  return false;
}

void add_weight_faults(FaultList& list) {
  const Weights& weights = weights_of(list.layer);
  const NumberFormat without_top_bit{weights.bits};
  const Bound plain{0, without_top_bit.highest()};
  list.add(
      weights.is_signed ? "unsigned:weights" : "signed:weights",
      "The hardware reads the weights with the wrong signedness; check their type (plain char is unsigned on Arm).",
      [](Behaviour& b) { b.sums.flips_weight_sign = true; },
      because(plain.holds(weights.values.range()), "no weight has its top bit set"));
  const bool has_bytes = weights.bits <= 8 && list.model.input_formats(list.layer)[0].bits == 8;
  if (!has_bytes || !list.layer.accumulator.is_exact()) return;
  const auto pairs = [](SumRule::Adder adder, bool by_channel) {
    return [=](Behaviour& b) {
      b.sums.adder = adder;
      b.sums.adds_by_channel = by_channel;
    };
  };
  list.add("pair_saturation",
           "Pairs of products saturate at 16 bits, as in vpmaddubsw; widen them before they are added.",
           pairs(SumRule::Adder::unsigned_pairs, false),
           because(!pairs_can_saturate(weights), "no two adjacent weights are large enough"));
  list.add_variant(pairs(SumRule::Adder::unsigned_pairs, true));
  list.add_variant(pairs(SumRule::Adder::centred_pairs, false));
  list.add_variant(pairs(SumRule::Adder::centred_pairs, true));
}

void add_dropped_channels(FaultList& list) {
  const int channels = weights_of(list.layer).group_channels();
  const auto drop = [](int first, int end) {
    return [=](Behaviour& b) {
      b.sums.first_dropped = first;
      b.sums.end_dropped = end;
    };
  };
  std::set<int> kept_counts;
  for (const int tile : {1, 2, 3, 4, 8, 12, 16, 32, 64, 128}) kept_counts.insert((channels - 1) / tile * tile);
  for (const int kept : kept_counts) {
    if (kept == 0) continue;
    Fault& fault = list.add(
        fmt::format("dropped:input_channels:{}", channels - kept),
        fmt::format("The hardware sums only the first {} of {} input channels; run the last, partial tile too.", kept,
                    channels),
        drop(kept, channels));
    fault.search = Fault::Search::alone;
    fault.counted = kept == channels - 1;
  }
  for (int channel = 0; channel < channels - 1; ++channel) {
    Fault& fault =
        list.add(fmt::format("dropped:input_channel:{}", channel),
                 fmt::format("The hardware leaves input channel {} out of every sum; check that lane.", channel),
                 drop(channel, channel + 1));
    fault.search = Fault::Search::last;
    fault.counted = false;
  }
}

}  // namespace

void add_operand_faults(FaultList& list) {
  const Layer& layer = list.layer;
  const bool windowed = layer.is(ops::conv) || layer.is(ops::maxpool);
  if (layer.name == list.model.layers[0].name || (windowed && layer.inputs[0] == 0)) add_picture_faults(list);
  if (!layer.op->accumulates() && !windowed) return;
  const std::vector<NumberFormat> types = list.model.input_formats(layer);
  // The padding may hold the zero point's bits, which is then misread like any other.
  const auto add_with_padding = [&](std::string id, std::string fix, bool SumRule::*flag, std::string_view harmless) {
    list.add(
        std::move(id), std::move(fix), [=](Behaviour& b) { b.sums.*flag = true; }, harmless);
    list.add_variant([=, padding = layer.is(ops::maxpool) ? types[0].lowest() : types[0].zero_point](Behaviour& b) {
      b.sums.*flag = true;
      b.sums.border = SumRule::Border::value;
      b.sums.border_value = padding;
    });
  };
  add_with_padding(
      types[0].is_signed ? "unsigned:input" : "signed:input",
      "The hardware reads the input with the wrong signedness; check its type (plain char is unsigned on Arm).",
      &SumRule::flips_input_sign,
      because(layer.is(ops::maxpool) && layer.window.taps() == 1, "a window of one cell compares nothing"));
  if (layer.is(ops::maxpool)) return;
  add_with_padding(
      "zero_point:input",
      "The hardware does not take the zero point off the input; subtract it, or fold it into the bias.",
      &SumRule::drops_zero_point,
      because(std::all_of(types.begin(), types.end(), [](const NumberFormat& type) { return type.zero_point == 0; }),
              "the input's zero point is 0"));
  if (!layer.is(ops::conv)) return;
  add_weight_faults(list);
  add_dropped_channels(list);
}

}  // namespace goldvec
