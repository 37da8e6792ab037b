#include "goldvec/sim/quantize/tables.hpp"

#include "goldvec/sim/arithmetic/elementary.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

void fill_lookup(const Quantization& input, Activation activation, Layer& layer) {
  const FloatCurve curve = layer.get<FloatCurve>();
  const Quantization& output = layer.quantization;
  const size_t length = LookupTable::row_length(input);
  const NumberFormat index{std::max(8, input.bits), input.is_signed};
  const size_t size = length * layer.shape.channels;
  require(size <= kMaxElements, "its table would have {} entries, over the limit of {}", size, kMaxElements);
  IntegerArray table(size, output.storage());
  bool rows_are_equal = true;
  for (size_t i = 0; i < size; ++i) {
    const auto c = static_cast<int>(i / length);
    const int64_t level = std::clamp(index.wrapped(static_cast<int64_t>(i)), input.lowest(), input.highest());
    const auto real = static_cast<float>(static_cast<double>(level - input.zero_point) * input.scales[c]);
    const double value = activate(activation, 1, curve(real, c));
    // A value that calibration never saw may lie where the function has none.
    const double steps = std::isnan(value) ? 0 : std::clamp(value / output.scales[c], -0x1p40, 0x1p40);
    table.set(i, apply_overflow(std::llround(steps) + output.zero_point, Overflow::saturate, output));
    rows_are_equal = rows_are_equal && table[i] == table[i % length];
  }
  IntegerArray& kept = layer.edit<LookupTable>().entries;
  kept.resize(rows_are_equal ? length : size, output.storage());
  std::copy_n(table.data(), kept.bytes().size(), kept.data());
}

/// The exponentials are whole numbers whose sum fits 24 bits, so that integer hardware gives the same as float32.
void fill_softmax(const Quantization& input, Layer& layer) {
  const int bits = kFloatBits - portable::ceil_log2(layer.shape.channels);
  std::vector<double>& constants = layer.edit<RealConstants>().values;
  for (size_t below = 0; below < LookupTable::row_length(input); ++below)
    constants.push_back(std::round(std::ldexp(portable::exp(-static_cast<double>(below) * input.scales[0]), bits)));
  constants.push_back(std::round(256 / layer.quantization.scales[0]) / 256);
}

}  // namespace

void fill_tables(const Quantization& input, Activation activation, Layer& layer) {
  if (layer.is(ops::lookup)) fill_lookup(input, activation, layer);
  if (layer.is(ops::softmax_float32)) fill_softmax(input, layer);
  if (layer.is(ops::log_softmax))
    layer.parameters = LogSoftmaxTables::nearest(input, input.scales[0], layer.quantization.scales[0]);
}

}  // namespace goldvec
