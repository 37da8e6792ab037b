#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {

Shape same_shape(const Node& node, Shapes inputs) {
  require(inputs.front() == inputs.back(), "{} of unequal shapes, {} and {}, is not implemented", node.op->name,
          inputs.front().text(), inputs.back().text());
  return inputs[0];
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

}  // namespace goldvec
