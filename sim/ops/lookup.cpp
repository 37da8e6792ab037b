// Any function of one value, or of two. The table has a row for each channel or for all, or a list gives each
// element's row. With a second input, which may be repeated along any side, it has a row for each of its values.

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

int64_t lookup_element(const Layer& layer, Operands operands, Position at) {
  const auto& [table, rows] = layer.get<LookupTable>();
  const auto unsigned_value = [&](const Operand& input) {
    const int64_t value = input.value(broadcast_cell(input.shape(), at));
    return static_cast<size_t>(value) & (LookupTable::row_length(input.format) - 1);
  };
  const size_t length = LookupTable::row_length(operands[0].format);
  size_t row = table.size() == length ? 0 : at.channel;
  if (!rows.empty()) row = rows[layer.shape.index(at)];
  if (operands.size() == 2) row = unsigned_value(operands[1]);
  return table[row * length + unsigned_value(operands[0])];
}

void lookup_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const auto& curve = layer.get<FloatCurve>();
  for_each_position(layer.shape, [&](Position at) {
    output(at.y, at.x, at.channel) = curve((*inputs[0])(at.y, at.x, at.channel), at.channel);
  });
}

void check_lookup(const Layer& layer, Shapes, Formats formats) {
  const auto& [table, listed] = layer.get<LookupTable>();
  require(formats.size() <= 2 && std::max(formats.front().bits, formats.back().bits) <= LookupTable::kMostBits,
          "a lookup takes one or two inputs of up to {} bits", LookupTable::kMostBits);
  const size_t length = LookupTable::row_length(formats[0]);
  const size_t rows = table.size() / length;
  const auto is_row = [&](int32_t row) { return row >= 0 && std::cmp_less(row, rows); };
  require(listed.empty() ||
              (formats.size() == 1 && listed.size() == layer.shape.size() && std::ranges::all_of(listed, is_row)),
          "table_rows must give each element of one input a row of the table");
  const bool fits = formats.size() == 2 ? rows == LookupTable::row_length(formats[1])
                                        : rows == 1 || !listed.empty() || std::cmp_equal(rows, layer.shape.channels);
  require(fits && table.size() % length == 0, "a table of {} does not fit {} inputs", table.size(), formats.size());
  require_values_fit(table, layer.quantization, "table's entries");
}

}  // namespace

const Operator ops::lookup{
    .name = "lookup",
    .kind = Operator::Kind::own_rule,
    .input_count = Operator::kAnyCount,
    .parameters = list_parameters<LookupTable>,
    .output_shape = broadcast_shape,
    .run_float = lookup_float,
    .element = lookup_element,
    .check = check_lookup,
};

}  // namespace goldvec
