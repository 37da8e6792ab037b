#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {

Shape same_shape(const Node& node, Shapes inputs) {
  require(inputs.front() == inputs.back(), "{} of unequal shapes, {} and {}, is not implemented", node.op->name,
          inputs.front().text(), inputs.back().text());
  return inputs[0];
}

Shape broadcast_shape(const Node& node, Shapes inputs) {
  for (const auto side : {&Shape::height, &Shape::width, &Shape::channels}) {
    require(inputs.back().*side == inputs.front().*side || inputs.back().*side == 1, "{} cannot repeat {} to fit {}",
            node.op->name, inputs.back().text(), inputs.front().text());
  }
  return inputs[0];
}

bool only_copies(const Node& node) {
  return std::ranges::count(
             std::array{&ops::route, &ops::concat, &ops::reorg, &ops::upsample, &ops::shuffle, &ops::strided},
             node.op) > 0;
}

bool reads_whole_pixels(const Node& node) {
  return std::ranges::count(
             std::array{&ops::softmax, &ops::softmax_float32, &ops::softmax_int16, &ops::log_softmax, &ops::argmax},
             node.op) > 0;
}

bool is_tied_to_its_shape(const Node& node) {
  if (node.is(ops::lookup)) return !node.get<LookupTable>().rows.empty();
  return std::ranges::count(std::array{&ops::reorg, &ops::shuffle, &ops::strided, &ops::concat, &ops::matmul,
                                       &ops::bilinear, &ops::bilinear_float32},
                            node.op) > 0;
}

Shape slide(const Node& node, Shapes inputs) {
  const auto count = [](const WindowAxis& axis, int cells) {
    const int padded = cells + axis.pad_before + axis.pad_after;
    require(padded >= axis.size, "a window of {} does not fit in {} padded cells", axis.size, padded);
    return (padded - axis.size) / axis.stride + 1;
  };
  return {count(node.window.y, inputs[0].height), count(node.window.x, inputs[0].width), inputs[0].channels};
}

Shape slide_over_cells(const Node& node, Shapes inputs) {
  const Shape shape = slide(node, inputs);
  const Window& window = node.window;
  require(window.y.pad_before < window.y.size && window.y.start(shape.height - 1) < inputs[0].height &&
              window.x.pad_before < window.x.size && window.x.start(shape.width - 1) < inputs[0].width,
          "a pooling window lies wholly in the padding");
  return shape;
}

Bound product_bound(int64_t weight, const NumberFormat& format) {
  const int64_t first = checked_multiply(weight, format.lowest() - format.zero_point);
  const int64_t second = checked_multiply(weight, format.highest() - format.zero_point);
  return {std::min({first, second, int64_t{0}}), std::max({first, second, int64_t{0}})};
}

Bound sum_of(Bound first, Bound second) {
  return {checked_add(first.low, second.low), checked_add(first.high, second.high)};
}

void require_values_fit(const IntegerArray& values, const NumberFormat& format, std::string_view what) {
  require(values.storage() == format.storage(), "the {} must be stored as {}, not {}", what, format.storage().name(),
          values.storage().name());
  if (values.empty() || (format.bits == values.storage().bits() && !format.is_narrow)) return;
  const Bound range = values.range();
  require(format.range().holds(range), "the {} reach {}..{}, which does not fit in {}", what, range.low, range.high,
          format.name());
}

ChannelSource any_channel(const Node&, Shapes, int) { return {0, ChannelSource::kEvery}; }

ChannelSource same_channel(const Node&, Shapes, int channel) { return {0, channel}; }

ChannelSource same_channel_of_each(const Node&, Shapes, int channel) { return {ChannelSource::kEvery, channel}; }

}  // namespace goldvec
