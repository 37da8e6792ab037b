// Any function of one byte, or of two. The table has a row of 256 for each channel or for all; with a second input, a
// row for each of its bytes.

#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

int32_t lookup_element(const Layer& layer, Operands operands, Position at) {
  const auto byte = [&](int input) { return static_cast<uint8_t>(*operands[input].bytes(at)); };
  const size_t row = operands.size() == 2 ? byte(1) : layer.table.size() == 256 ? 0 : at.channel;
  return layer.quantization.value(layer.table[row * 256 + byte(0)]);
}

void check_lookup(const Layer& layer, std::span<const ByteType> types) {
  const size_t rows = layer.table.size() / 256;
  const bool fits = types.size() == 2 ? rows == 256 : rows == 1 || std::cmp_equal(rows, layer.shape.channels);
  require(types.size() <= 2 && fits && layer.table.size() % 256 == 0, "a table of {} does not fit {} inputs",
          layer.table.size(), types.size());
}

}  // namespace

const Operator ops::lookup{
    .name = "lookup",
    .input_count = Operator::kAnyCount,
    .output_shape = same_shape,
    .element = lookup_element,
    .check = check_lookup,
};

}  // namespace goldvec
