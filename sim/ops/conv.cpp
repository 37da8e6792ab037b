#include <fmt/ranges.h>

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

int first_input_channel(const Layer& layer, int filter) {
  return filter / (layer.shape.channels / layer.groups) * weights_of(layer).group_channels();
}

/// `Sum` is wide enough, as validation has proven.
template <class Sum, class Weight, class Cell>
int64_t sum_window(const Layer& layer, const Weight* values, const Operand& input, const Cell* cells, Position at) {
  const Weights& weights = weights_of(layer);
  const auto weight_zero = static_cast<Sum>(weights.zero_points[at.channel]);
  const auto cell_zero = static_cast<Sum>(input.format.zero_point);
  const int first_channel = first_input_channel(layer, at.channel);
  Sum sum = 0;
  // Padding holds the zero point, so it adds nothing.
  for_each_tap(layer.window, input.shape(), at, [&](int ky, int kx, int y, int x) {
    const Weight* w = values + weights.index(at.channel, ky, kx);
    const Cell* in = cells + input.shape().index({y, x, first_channel});
    for (int c = 0; c < weights.group_channels(); ++c) sum += (w[c] - weight_zero) * (in[c] - cell_zero);
  });
  return sum;
}

int64_t conv_element(const Layer& layer, Operands operands, Position at) {
  return weights_of(layer).values.visit([&]<class Weight>(std::span<const Weight> values) {
    return operands[0].tensor->visit([&]<class Cell>(std::span<const Cell> cells) {
      // Bytes are many times quicker to sum in 32 bits.
      if constexpr (sizeof(Weight) + sizeof(Cell) == 2) {
        if (layer.accumulator.is_exact() && layer.sum_storage() == kInt32)
          return sum_window<int32_t>(layer, values.data(), operands[0], cells.data(), at);
      }
      return sum_window<int64_t>(layer, values.data(), operands[0], cells.data(), at);
    });
  });
}

Shape conv_shape(const Node& node, Shapes inputs) {
  Shape shape = slide(node, inputs);
  shape.channels = node.shape.channels;
  validate(shape);
  require(inputs[0].channels % node.groups == 0 && shape.channels % node.groups == 0,
          "{} groups do not divide {} inputs and {} filters", node.groups, inputs[0].channels, shape.channels);
  require(int64_t{shape.channels} * (inputs[0].channels / node.groups) <= kMaxElements / node.window.taps(),
          "the layer is over the limit of {} weights", kMaxElements);
  return shape;
}

void check_conv(const Layer& layer, Shapes inputs, Formats) {
  const Weights& weights = weights_of(layer);
  const std::array expected{layer.shape.channels, layer.window.y.size, layer.window.x.size,
                            inputs[0].channels / layer.groups};
  require(weights.sides == expected && weights.values.size() == weights.index(expected[0]),
          "the weights are {}, not {}", fmt::join(weights.sides, "x"), fmt::join(expected, "x"));
  require(std::ssize(weights.zero_points) == expected[0] && std::ssize(weights.scales) == expected[0],
          "the weights need one zero point and one scale per filter");
  for (int filter = 0; filter < expected[0]; ++filter) located("weights", [&] { validate(weights.format(filter)); });
  require_values_fit(weights.values, weights.format(0), "weights");
}

std::vector<Bound> conv_bounds(const Layer& layer, Shapes, Formats formats) {
  std::vector<Bound> bounds;
  for (int filter = 0; filter < layer.shape.channels; ++filter) {
    const auto [positive, negative] = weight_sums(weights_of(layer), filter);
    bounds.push_back(sum_of(product_bound(positive, formats[0]), product_bound(-negative, formats[0])));
  }
  return bounds;
}

std::vector<Term> conv_terms(const Layer& layer, Shapes inputs, Position at) {
  const Weights& weights = weights_of(layer);
  const int first_channel = first_input_channel(layer, at.channel);
  const std::vector<int64_t> filter = weights.centred(at.channel);
  std::vector<Term> terms;
  terms.reserve(filter.size());
  for_each_tap(layer.window, inputs[0], at, [&](int ky, int kx, int y, int x) {
    for (int c = 0; c < weights.group_channels(); ++c)
      terms.push_back({0, {y, x, first_channel + c}, filter[weights.index(0, ky, kx, c)]});
  });
  return terms;
}

/// Unsigned bytes and short runs let this vectorise: it reads every weight of a model at load.
WeightSums byte_weight_sums(const Weights& weights, int filter) {
  constexpr size_t kRun = 1 << 16;
  const uint8_t flip = weights.is_signed ? 0x80 : 0;
  const auto zero = static_cast<uint8_t>(weights.zero_points[filter] ^ flip);
  const std::span<const int8_t> bytes = weights.filter_bytes(filter);
  int64_t total = -int64_t{zero} * std::ssize(bytes);
  int64_t magnitude = 0;
  for (size_t start = 0; start < bytes.size(); start += kRun) {
    int run_total = 0;
    int run_magnitude = 0;
    for (const int8_t byte : bytes.subspan(start, std::min(kRun, bytes.size() - start))) {
      const auto value = static_cast<uint8_t>(byte ^ flip);
      run_total += value;
      run_magnitude += std::abs(value - zero);
    }
    total += run_total;
    magnitude += run_magnitude;
  }
  return {(magnitude + total) / 2, (magnitude - total) / 2};
}

}  // namespace

std::vector<int64_t> Weights::centred(int filter) const {
  std::vector<int64_t> result(filter_size());
  values.read(index(filter), result);
  for (int64_t& weight : result) weight -= zero_points[filter];
  return result;
}

void Weights::resize(const std::array<int, 4>& wanted) {
  sides = wanted;
  values.resize(index(sides[0]), storage());
}

WeightSums weight_sums(const Weights& weights, int filter) {
  if (weights.bits <= 8) return byte_weight_sums(weights, filter);
  int64_t positive = 0;
  int64_t negative = 0;
  for (const int64_t weight : weights.centred(filter)) {
    positive = checked_add(positive, std::max<int64_t>(weight, 0));
    negative = checked_add(negative, std::min<int64_t>(weight, 0));
  }
  return {positive, checked_multiply(negative, -1)};
}

const Operator ops::conv{
    .name = "conv",
    .kind = Operator::Kind::sums,
    .parameters = list_parameters<Weights>,
    .output_shape = conv_shape,
    .element = conv_element,
    .check = check_conv,
    .bounds = conv_bounds,
    .terms = conv_terms,
    .macs_per_element = [](const Node& node,
                           Shapes inputs) { return int64_t{node.window.taps()} * (inputs[0].channels / node.groups); },
};

}  // namespace goldvec
