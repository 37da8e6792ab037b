#include "goldvec/sim/arithmetic/softmax.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

std::vector<int64_t> pixel_of(const Operand& input, Position at) {
  std::vector<int64_t> values(input.shape().channels);
  input.tensor->read(input.shape().index({at.y, at.x, 0}), values);
  return values;
}

template <auto kSoftmax>
int64_t softmax_element(const Layer& layer, Operands operands, Position at) {
  std::vector<int64_t> pixel = pixel_of(operands[0], at);
  kSoftmax(pixel, layer.get<RealConstants>().values, layer.quantization);
  return pixel[at.channel];
}

int64_t softmax_int16_element(const Layer& layer, Operands operands, Position at) {
  const auto& tables = layer.get<SoftmaxTables>();
  std::vector<int64_t> pixel = pixel_of(operands[0], at);
  interpolated_softmax(pixel, tables.to_table, tables.entries);
  return pixel[at.channel];
}

/// There is an exponential for each difference between two inputs, and then `further` constants.
void check_exponentials(const Layer& layer, const NumberFormat& input, size_t further, double most) {
  require(input.bits <= LookupTable::kMostBits, "a softmax takes values of up to {} bits", LookupTable::kMostBits);
  const std::vector<double>& constants = layer.get<RealConstants>().values;
  const size_t count = LookupTable::row_length(input) + further;
  const auto in_range = [&](double value) { return value >= 0 && value <= most; };
  require(
      constants.size() == count && constants[0] >= 1 << 30 && std::all_of(constants.begin(), constants.end(), in_range),
      "{} needs {} constants in 0..{:g}, the first at least 2^30", layer.op->name, count, most);
}

void check_softmax_int16(const Layer& layer, Shapes, Formats formats) {
  const auto& [to_table, entries] = layer.get<SoftmaxTables>();
  require(formats[0].bits <= 16 && layer.quantization.range().holds({0, INT16_MAX}),
          "softmax_int16 takes and gives 16 bits");
  require(to_table.multiplier >= 0 && to_table.shift >= 0 && to_table.shift <= kLongestShift,
          "its multiplier or its shift is out of range");
  require(entries.size() == 1026 && Bound{0, INT16_MAX}.holds(entries.range()) && entries[512] > 1,
          "softmax_int16 needs two tables of 513 entries in 0..32767");
}

}  // namespace

const Operator ops::softmax{
    .name = "softmax",
    .kind = Operator::Kind::own_rule,
    .parameters = list_parameters<RealConstants>,
    .output_shape = same_shape,
    .element = softmax_element<fixed_softmax>,
    .check = [](const Layer& layer, Shapes, Formats formats) { check_exponentials(layer, formats[0], 0, INT32_MAX); },
};

const Operator ops::softmax_float32{
    .name = "softmax_float32",
    .kind = Operator::Kind::own_rule,
    .parameters = list_parameters<RealConstants>,
    .output_shape = same_shape,
    .element = softmax_element<float_softmax>,
    .check = [](const Layer& layer, Shapes, Formats formats) { check_exponentials(layer, formats[0], 1, 1e37); },
};

const Operator ops::softmax_int16{
    .name = "softmax_int16",
    .kind = Operator::Kind::own_rule,
    .parameters = list_parameters<SoftmaxTables>,
    .output_shape = same_shape,
    .element = softmax_int16_element,
    .check = check_softmax_int16,
};

}  // namespace goldvec
