#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {

const Operator ops::input{
    .name = "input",
    .input_count = 0,
    .output_shape = [](const Node& node, std::span<const Shape>) { return node.shape; },
};

const Operator& find_operator(std::string_view name) {
  static constexpr std::array kOperators{&ops::input,   &ops::conv,           &ops::maxpool, &ops::avgpool,
                                         &ops::add,     &ops::route,          &ops::reorg,   &ops::upsample,
                                         &ops::shuffle, &ops::lookup,         &ops::mean,    &ops::mean_float32,
                                         &ops::softmax, &ops::softmax_float32};
  return *find_row(kOperators, name);
}

Shape same_shape(const Node& node, std::span<const Shape> inputs) {
  require(inputs.front() == inputs.back(), "{} of unequal shapes, {} and {}, is not implemented", node.op->name,
          inputs.front().text(), inputs.back().text());
  return inputs[0];
}

Shape slide(const Node& node, std::span<const Shape> inputs) {
  const auto count = [](const WindowAxis& axis, int cells) {
    const int padded = cells + axis.pad_before + axis.pad_after;
    require(padded >= axis.size, "a window of {} does not fit in {} padded cells", axis.size, padded);
    return (padded - axis.size) / axis.stride + 1;
  };
  return {count(node.window.y, inputs[0].height), count(node.window.x, inputs[0].width), inputs[0].channels};
}

Shape slide_over_cells(const Node& node, std::span<const Shape> inputs) {
  const Shape shape = slide(node, inputs);
  const Window& window = node.window;
  require(window.y.pad_before < window.y.size && window.y.start(shape.height - 1) < inputs[0].height &&
              window.x.pad_before < window.x.size && window.x.start(shape.width - 1) < inputs[0].width,
          "a pooling window lies wholly in the padding");
  return shape;
}

ChannelSource any_channel(const Node&, std::span<const Shape>, int) { return {0, ChannelSource::kEvery}; }

ChannelSource same_channel(const Node&, std::span<const Shape>, int channel) { return {0, channel}; }

}  // namespace goldvec
