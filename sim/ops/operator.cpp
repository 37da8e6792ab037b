#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {

const Operator ops::input{
    .name = "input",
    .input_count = 0,
    .output_shape = [](const Node& node, std::span<const Shape>) { return node.shape; },
};

const Operator& find_operator(std::string_view name) {
  static constexpr std::array kOperators{&ops::input, &ops::conv,  &ops::maxpool, &ops::avgpool,
                                         &ops::add,   &ops::route, &ops::reorg,   &ops::upsample};
  return *find_row(kOperators, name);
}

Shape slide(const Node& node, std::span<const Shape> inputs) {
  const auto count = [](const WindowAxis& axis, int cells) {
    const int padded = cells + axis.pad_before + axis.pad_after;
    require(padded >= axis.size, "a window of {} does not fit in {} padded cells", axis.size, padded);
    return (padded - axis.size) / axis.stride + 1;
  };
  return {count(node.window.y, inputs[0].height), count(node.window.x, inputs[0].width), inputs[0].channels};
}

ChannelSource same_channel(const Node&, std::span<const Shape>, int channel) { return {0, channel}; }

}  // namespace goldvec
