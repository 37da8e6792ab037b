#include "goldvec/sim/arithmetic/softmax.hpp"
#include "goldvec/sim/arithmetic/elementary.hpp"
#include "goldvec/sim/arithmetic/fixed_point.hpp"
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

int64_t log_softmax_element(const Layer& layer, Operands operands, Position at) {
  const auto& tables = layer.get<LogSoftmaxTables>();
  std::vector<int64_t> pixel = pixel_of(operands[0], at);
  fixed_log_softmax(pixel, tables.exponentials, tables.depths, tables.to_output, layer.quantization);
  return pixel[at.channel];
}

template <bool kLogarithm>
void softmax_in_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const size_t channels = layer.shape.channels;
  std::vector<double> powers(channels);
  for (size_t first = 0; first < output.size(); first += channels) {
    const std::span<const float> logits = elements(*inputs[0]).subspan(first, channels);
    const double largest = std::ranges::max(logits);
    double total = 0;
    for (size_t c = 0; c < channels; ++c) total += powers[c] = portable::exp(logits[c] - largest);
    const double offset = kLogarithm ? largest + portable::log(total) : 0;
    for (size_t c = 0; c < channels; ++c)
      output.flat(first + c) = static_cast<float>(kLogarithm ? logits[c] - offset : powers[c] / total);
  }
}

void check_log_softmax(const Layer& layer, Shapes, Formats formats) {
  constexpr int kMostChannels = 4095;
  constexpr int64_t kOne = 1 << LogSoftmaxTables::kExponentialBits;
  require(formats[0].bits <= LookupTable::kMostBits && layer.shape.channels <= kMostChannels,
          "log_softmax takes up to {} channels of up to {} bits", kMostChannels, LookupTable::kMostBits);
  const auto& [exponentials, depths, to_output] = layer.get<LogSoftmaxTables>();
  const size_t count = LookupTable::row_length(formats[0]);
  const auto lie_within = [&](const std::vector<int64_t>& values, int64_t most) {
    return values.size() == count && std::ranges::min(values) >= 0 && std::ranges::max(values) <= most;
  };
  require(lie_within(exponentials, kOne) && exponentials[0] == kOne && lie_within(depths, int64_t{1} << 46),
          "log_softmax needs {} exponentials that start at {}, and as many depths", count, kOne);
  require(to_output.multiplier > 0 && to_output.shift >= 16 && to_output.shift <= kLongestShift,
          "its multiplier must be positive, and its shift must lie in 16..{}", kLongestShift);
}

/// There is an exponential for each difference between two inputs, and then `further` constants.
void check_exponentials(const Layer& layer, const NumberFormat& input, size_t further, double least, double most) {
  require(input.bits <= LookupTable::kMostBits, "a softmax takes values of up to {} bits", LookupTable::kMostBits);
  const std::vector<double>& constants = layer.get<RealConstants>().values;
  const size_t count = LookupTable::row_length(input) + further;
  const auto in_range = [&](double value) { return value >= 0 && value <= most; };
  require(
      constants.size() == count && constants[0] >= least && std::all_of(constants.begin(), constants.end(), in_range),
      "{} needs {} constants in 0..{:g}, the first at least {:g}", layer.op->name, count, most, least);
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

LogSoftmaxTables LogSoftmaxTables::nearest(const NumberFormat& input, double input_scale, double output_scale) {
  LogSoftmaxTables tables;
  for (size_t below = 0; below < LookupTable::row_length(input); ++below) {
    const double depth = std::min(static_cast<double>(below) * input_scale, 0x1p20);
    tables.exponentials.push_back(std::llround(std::ldexp(portable::exp(-depth), kExponentialBits)));
    tables.depths.push_back(std::llround(std::ldexp(depth, kDepthBits)));
  }
  const double ratio = std::ldexp(1 / output_scale, -kDepthBits);
  tables.to_output.shift = std::min(longest_shift(ratio, 30), kLongestShift);
  tables.to_output.multiplier = to_int32(std::ldexp(ratio, tables.to_output.shift), "multiplier");
  return tables;
}

const Operator ops::softmax{
    .name = "softmax",
    .kind = Operator::Kind::own_rule,
    .parameters = list_parameters<RealConstants>,
    .output_shape = same_shape,
    .element = softmax_element<fixed_softmax>,
    .check = [](const Layer& layer, Shapes,
                Formats formats) { check_exponentials(layer, formats[0], 0, 0x1p30, INT32_MAX); },
};

const Operator ops::softmax_float32{
    .name = "softmax_float32",
    .kind = Operator::Kind::own_rule,
    .parameters = list_parameters<RealConstants>,
    .output_shape = same_shape,
    .run_float = softmax_in_float<false>,
    .element = softmax_element<float_softmax>,
    .check = [](const Layer& layer, Shapes, Formats formats) { check_exponentials(layer, formats[0], 1, 1, 1e37); },
};

const Operator ops::log_softmax{
    .name = "log_softmax",
    .kind = Operator::Kind::own_rule,
    .parameters = list_parameters<LogSoftmaxTables>,
    .output_shape = same_shape,
    .run_float = softmax_in_float<true>,
    .element = log_softmax_element,
    .check = check_log_softmax,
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
