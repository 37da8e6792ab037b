// Any function of one value, or of two. The table has a row for each channel or for all; with a second input, a row
// for each of its values.

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

int64_t lookup_element(const Layer& layer, Operands operands, Position at) {
  const IntegerArray& table = layer.get<LookupTable>().entries;
  const auto unsigned_value = [&](const Operand& input) {
    return static_cast<size_t>(input.value(at)) & (LookupTable::row_length(input.format) - 1);
  };
  const size_t length = LookupTable::row_length(operands[0].format);
  size_t row = table.size() == length ? 0 : at.channel;
  if (operands.size() == 2) row = unsigned_value(operands[1]);
  return table[row * length + unsigned_value(operands[0])];
}

void check_lookup(const Layer& layer, Shapes, Formats formats) {
  const IntegerArray& table = layer.get<LookupTable>().entries;
  require(formats.size() <= 2 && std::max(formats.front().bits, formats.back().bits) <= LookupTable::kMostBits,
          "a lookup takes one or two inputs of up to {} bits", LookupTable::kMostBits);
  const size_t length = LookupTable::row_length(formats[0]);
  const size_t rows = table.size() / length;
  const bool fits = formats.size() == 2 ? rows == LookupTable::row_length(formats[1])
                                        : rows == 1 || std::cmp_equal(rows, layer.shape.channels);
  require(fits && table.size() % length == 0, "a table of {} does not fit {} inputs", table.size(), formats.size());
  require_values_fit(table, layer.quantization, "table's entries");
}

}  // namespace

const Operator ops::lookup{
    .name = "lookup",
    .kind = Operator::Kind::own_rule,
    .input_count = Operator::kAnyCount,
    .parameters = list_parameters<LookupTable>,
    .output_shape = same_shape,
    .element = lookup_element,
    .check = check_lookup,
};

}  // namespace goldvec
