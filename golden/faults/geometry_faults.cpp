// Faults in which cell meets which weight.

#include <set>

#include "goldvec/golden/faults/fault.hpp"

namespace goldvec {
namespace {

/// Every value that fits a byte, and a few at the input's limits and near its zero point.
std::set<int64_t> likely_padding(const NumberFormat& format) {
  std::set<int64_t> values{format.lowest(),       format.highest(),      format.highest() / 2 + 1,
                           format.zero_point - 1, format.zero_point + 1, -format.zero_point};
  for (int value = -128; value < 256; ++value) values.insert(value);
  std::erase_if(values, [&](int64_t value) { return !format.holds(value); });
  return values;
}

void add_padding_faults(FaultList& list) {
  const Layer& layer = list.layer;
  const Window& window = layer.window;
  const Shape input = list.model.input_shapes(layer)[0];
  const NumberFormat type = list.model.input_formats(layer)[0];
  const bool pools = layer.is(ops::maxpool);
  const int64_t right_value = pools ? type.lowest() : type.zero_point;
  const std::string_view unpadded = because(!reads_padding(layer, input), "no window reaches the padding");
  const std::string fix =
      fmt::format("pad with {}, the input's {}", right_value, pools ? "lowest value" : "zero point");
  for (const int64_t value : likely_padding(type)) {
    if (value != 0 && (value == right_value || !unpadded.empty())) continue;
    Fault& fault = list.add(
        fmt::format("padding:value:{}", value), fmt::format("The hardware pads with {}; {}.", value, fix),
        [=](Behaviour& b) {
          b.sums.border = SumRule::Border::value;
          b.sums.border_value = value;
        },
        value == right_value ? "0 is the right value" : unpadded);
    fault.counted = value == 0;
    fault.search = value == 0 ? Fault::Search::with_others : Fault::Search::alone;
  }
  if (!pools) {
    list.add(
        "padding:edge", fmt::format("The hardware repeats the edge into the padding; {}.", fix),
        [](Behaviour& b) { b.sums.border = SumRule::Border::edge; }, unpadded);
    list.add(
            "padding:reflect", fmt::format("The hardware mirrors the picture into the padding; {}.", fix),
            [](Behaviour& b) { b.sums.border = SumRule::Border::reflect; }, unpadded)
        .counted = false;
  }
  for (const bool before : {false, true}) {
    Window moved = window;
    for (WindowAxis* axis : {&moved.y, &moved.x}) axis->pad_before = before ? axis->pad_before + axis->pad_after : 0;
    const bool same = moved.y.pad_before == window.y.pad_before && moved.x.pad_before == window.x.pad_before;

    list.add(
        before ? "padding:side:before" : "padding:side:after",
        fmt::format("The hardware puts all the padding {}; {} rows go above and {} columns to the left.",
                    before ? "above and to the left" : "below and to the right", window.y.pad_before,
                    window.x.pad_before),
        [=](Behaviour& b) { b.sums.window = moved; }, because(same, "the padding is already there"));
  }
  if (window.y.pad_before != window.y.pad_after || window.x.pad_before != window.x.pad_after) {
    Window swapped = window;
    for (WindowAxis* axis : {&swapped.y, &swapped.x}) std::swap(axis->pad_before, axis->pad_after);
    if (window.y.pad_before + window.x.pad_before > 0) {
      list.add("padding:side:swapped",
               "The hardware puts the odd row and column of padding on the other side; swap the sides.",
               [=](Behaviour& b) { b.sums.window = swapped; })
          .counted = false;
    }
  }
}

void add_kernel_faults(FaultList& list) {
  const Window& window = list.layer.window;
  const std::string_view single = because(window.taps() == 1, "the kernel is 1x1");
  list.add(
      "kernel:flipped", "The hardware flips the kernel, as a true convolution does; use it as stored.",
      [](Behaviour& b) { b.sums.flips_rows = b.sums.flips_columns = true; }, single);
  if (window.y.size == 1 || window.x.size == 1) return;
  list.add("kernel:flipped_rows", "The hardware reads the kernel's rows bottom first; read them top first.",
           [](Behaviour& b) { b.sums.flips_rows = true; });
  list.add("kernel:flipped_columns", "The hardware reads the kernel's columns right first; read them left first.",
           [](Behaviour& b) { b.sums.flips_columns = true; });
  if (window.y.size == window.x.size)
    list.add("kernel:transposed", "The hardware swaps the kernel's rows and columns; swap those two indices.",
             [](Behaviour& b) { b.sums.transposes = true; });
}

void add_weight_order_faults(FaultList& list) {
  constexpr auto kOrders = name_list("oihw", "ohwi", "hwio", "iohw", "hwoi");
  // An axis of one element has no order.
  const auto essential = [&](std::string_view order) {
    std::string letters(order);
    std::erase_if(letters,
                  [&](char axis) { return weights_of(list.layer).sides.at(std::string_view("ohwi").find(axis)) == 1; });
    return letters;
  };
  std::set<std::pair<std::string, std::string>> seen;
  for (const std::string_view written : kOrders) {
    for (const std::string_view read : kOrders) {
      if (essential(written) == essential(read) || !seen.emplace(essential(written), essential(read)).second) continue;
      Fault& fault = list.add(
          fmt::format("weight_layout:{}_read_as_{}", written, read),
          fmt::format(
              "The weights lie in {} order (o filters, i channels), but the hardware reads {}; give it that order.",
              written, read),
          [=](Behaviour& b) {
            b.sums.weights_written = written;
            b.sums.weights_read = read;
          });
      fault.search = Fault::Search::alone;
      fault.counted = written == kOrders[0];
    }
  }
}

}  // namespace

bool reads_padding(const Layer& layer, Shape input) {
  const auto reads = [](const WindowAxis& axis, int outputs, int cells) {
    return axis.pad_before > 0 || (axis.pad_after > 0 && axis.start(outputs - 1) + axis.size > cells);
  };
  return reads(layer.window.y, layer.shape.height, input.height) ||
         reads(layer.window.x, layer.shape.width, input.width);
}

void add_geometry_faults(FaultList& list) {
  const Layer& layer = list.layer;
  if (layer.is(ops::conv) || layer.is(ops::maxpool)) {
    add_padding_faults(list);
    const Shape input = list.model.input_shapes(layer)[0];
    const std::string_view flat =
        because(input.channels == 1 || input.pixels() == 1, "the input has one channel or one pixel");
    list.add(
        "input_layout:chw_read_as_hwc",
        "The hardware was given a CHW input but reads HWC; export it with --layout hwc.",
        [](Behaviour& b) { b.sums.input = SumRule::Input::chw_read_as_hwc; }, flat);
    list.add(
        "input_layout:hwc_read_as_chw",
        "The hardware was given an HWC input but reads CHW; export it with --layout chw.",
        [](Behaviour& b) { b.sums.input = SumRule::Input::hwc_read_as_chw; }, flat);
  }
  if (layer.is(ops::conv)) {
    add_kernel_faults(list);
    add_weight_order_faults(list);
  }
  if (layer.is(ops::reorg)) {
    list.add(
        "reorg:space_to_depth",
        "The hardware does a true space-to-depth; Darknet's reorg is another permutation (docs/arithmetic.md).",
        [](Behaviour& b) { b.sums.reorg = SumRule::Reorg::phases_first; },
        because(layer.window.x.stride == 1, "the stride is 1"));
    list.add_variant([](Behaviour& b) { b.sums.reorg = SumRule::Reorg::channels_first; });
  }
  if (layer.is(ops::route) && layer.inputs.size() > 1) {
    list.add(
        "route:reversed", "The hardware joins the inputs in reverse; join them in the listed order.",
        [](Behaviour& b) { b.sums.input = SumRule::Input::reversed_order; },
        because(std::equal(layer.inputs.begin(), layer.inputs.end(), layer.inputs.rbegin()),
                "the list reads the same backwards"));
  }
}

}  // namespace goldvec
