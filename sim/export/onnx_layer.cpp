#include "goldvec/sim/export/onnx_layer.hpp"

#include "goldvec/sim/import/constant.hpp"
#include "goldvec/sim/ops/operator.hpp"

namespace goldvec::exporting {
namespace {

using Type = ::onnx::TensorProto;

Integers powers_of_two(const std::vector<int32_t>& shifts, int extra = 0, int most = 62) {
  Integers powers;
  for (const int32_t shift : shifts) powers.push_back(int64_t{1} << std::min(shift + extra, most));
  return powers;
}

/// One layer's nodes. Wide values are int64, in which every product is exact.
class LayerWriter {
 public:
  LayerWriter(OnnxWriter& graph, const Model& model, const Layer& layer, std::vector<Wire> inputs)
      : graph_(graph),
        layer_(layer),
        stage_(layer.stage),
        inputs_(std::move(inputs)),
        shapes_(model.input_shapes(layer)),
        types_(model.input_types(layer)) {}

  Wire write() {
    static const std::map<const Operator*, Wire (LayerWriter::*)()> writers{
        {&ops::conv, &LayerWriter::conv},
        {&ops::maxpool, &LayerWriter::maxpool},
        {&ops::avgpool, &LayerWriter::avgpool},
        {&ops::add, &LayerWriter::add},
        {&ops::route, &LayerWriter::route},
        {&ops::reorg, &LayerWriter::reorg},
        {&ops::upsample, &LayerWriter::upsample},
        {&ops::shuffle, &LayerWriter::shuffle},
        {&ops::lookup, &LayerWriter::lookup},
        {&ops::mean, &LayerWriter::mean},
        {&ops::mean_float32, &LayerWriter::float_mean},
        {&ops::softmax, &LayerWriter::softmax},
        {&ops::softmax_float32, &LayerWriter::float_softmax}};
    require(writers.contains(layer_.op), "layer {}: {} has no ONNX form", layer_.name, layer_.op->name);
    return (this->*writers.at(layer_.op))();
  }

 private:
  Wire wide(const Wire& wire) { return graph_.cast(wire, Type::INT64); }
  Wire real(const Wire& wire) { return graph_.cast(wire, Type::FLOAT); }
  Wire bytes(const Wire& wire) { return graph_.cast(wire, type_of(layer_.quantization.is_signed)); }
  Wire saturated(const Wire& wire) {
    return bytes(clamped(wire, layer_.quantization.lowest(), layer_.quantization.highest()));
  }
  Wire nearest(const Wire& wire) { return wide(graph_.node("Round", {wire})); }
  Wire byte(int value, bool is_signed) {
    return graph_.constant(std::vector{static_cast<int8_t>(value)}, {}, type_of(is_signed));
  }
  Wire channels(std::span<const int32_t> values) { return graph_.per_channel({values.begin(), values.end()}); }
  Wire look_up(const std::vector<int8_t>& table, const Wire& index) {
    return graph_.node("Gather",
                       {graph_.constant(table, {std::ssize(table)}, type_of(layer_.quantization.is_signed)), index});
  }

  /// Padding that no window reaches is left out: a pool's must be less than its window.
  Attributes window() const {
    const auto& [y, x] = layer_.window;
    return {{"kernel_shape", {y.size, x.size}},
            {"strides", {y.stride, x.stride}},
            {"pads",
             {y.pad_before, x.pad_before, std::max(0, y.start(layer_.shape.height - 1) + y.size - shapes_[0].height),
              std::max(0, x.start(layer_.shape.width - 1) + x.size - shapes_[0].width)}}};
  }

  Attributes convolution(int groups) const {
    Attributes attributes = window();
    attributes["group"] = {groups};
    return attributes;
  }

  /// Unsigned on both sides, which is the form that every runtime has and sums without saturating.
  Wire sum_products(const std::vector<int8_t>& weights, int weight_zero, int groups, int input_zero) {
    const int lift = -types_[0].lowest();
    const Wire input = lift == 0 ? inputs_[0] : graph_.cast(wide(inputs_[0]) + lift, Type::UINT8);
    const Integers dims{layer_.shape.channels, shapes_[0].channels / groups, layer_.window.y.size,
                        layer_.window.x.size};
    return wide(graph_.node(
        "ConvInteger",
        {input, graph_.constant(weights, dims, Type::UINT8), byte(input_zero + lift, false), byte(weight_zero, false)},
        convolution(groups)));
  }

  Wire sum_windows(int input_zero) {
    return sum_products(std::vector<int8_t>(static_cast<size_t>(layer_.shape.channels) * layer_.window.taps(), 1), 0,
                        layer_.shape.channels, input_zero);
  }

  /// Filter, channel, row, column, in the given signedness.
  std::vector<int8_t> weights_as(bool is_signed) const {
    const auto& values = layer_.weights.values;
    std::vector<int8_t> result = importing::gathered(
        std::vector(values.data(), values.data() + values.size()),
        importing::transposed_indices({values.shape().begin(), values.shape().end()}, {0, 3, 1, 2}));
    for (int8_t& value : result)
      value = static_cast<int8_t>(value ^ (is_signed == layer_.weights.is_signed ? 0 : 0x80));
    return result;
  }

  int weight_zero_as(bool is_signed, int filter) const {
    return layer_.weights.zero_points[filter] - layer_.weights.type(filter).lowest() + ByteType{is_signed}.lowest();
  }

  Wire conv() {
    const std::vector<int32_t>& zero_points = layer_.weights.zero_points;
    const bool one_zero_point = std::equal(zero_points.begin() + 1, zero_points.end(), zero_points.begin());
    const bool is_linear = stage_.negative_multiplier == stage_.multiplier && stage_.negative_shift == 0;
    const bool is_relu = stage_.negative_multiplier == std::vector<int32_t>(zero_points.size());
    if (one_zero_point && stage_.product == Product::float32 && stage_.rounding == Rounding::half_even &&
        stage_.overflow == Overflow::saturate && stage_.activation_place == Place::before && (is_linear || is_relu) &&
        types_[0].is_signed == stage_.type.is_signed)
      return qlinear_conv(is_relu);
    const int input_zero = types_[0].zero_point;
    Wire sums =
        sum_products(weights_as(false), one_zero_point ? weight_zero_as(false, 0) : 0, layer_.groups, input_zero);
    if (one_zero_point) return finish(sums);
    std::vector<int8_t> zeros(layer_.weights.values.size());
    for (size_t i = 0; i < zeros.size(); ++i)
      zeros[i] = static_cast<int8_t>(weight_zero_as(false, static_cast<int>(i / layer_.weights.filter_size())));
    return finish(sums - sum_products(zeros, 0, layer_.groups, input_zero));
  }

  /// The stage's own ratio stands as the weights' scale, between tensors of scale 1.
  Wire qlinear_conv(bool is_relu) {
    const bool is_signed = stage_.type.is_signed;
    const int64_t filters = layer_.shape.channels;
    std::vector<float> ratios;
    for (int c = 0; c < filters; ++c)
      ratios.push_back(std::ldexp(static_cast<float>(stage_.multiplier[c]), -stage_.shift[c]));
    const Integers dims{filters, layer_.weights.group_channels(), layer_.window.y.size, layer_.window.x.size};
    const Wire zero = byte(stage_.type.zero_point, is_signed);
    Wire result = graph_.node("QLinearConv",
                              {inputs_[0], graph_.real(1), byte(types_[0].zero_point, is_signed),
                               graph_.constant(weights_as(is_signed), dims, type_of(is_signed)),
                               graph_.constant(ratios, {filters}, Type::FLOAT),
                               graph_.constant(std::vector(filters, static_cast<int8_t>(weight_zero_as(is_signed, 0))),
                                               {filters}, type_of(is_signed)),
                               graph_.real(1), zero, graph_.constant(stage_.bias, {filters}, Type::INT32)},
                              convolution(layer_.groups));
    if (is_relu && stage_.type.zero_point > stage_.type.lowest()) result = graph_.node("Clip", {result, zero});
    return stage_.table.empty() ? result : look_up(stage_.table, wide(result) % 256);
  }

  Wire scale(const Wire& sum, const std::vector<int32_t>& multipliers, int extra_shift) {
    const Wire factors = channels(multipliers);
    Wire product = stage_.product == Product::float32 ? wide(real(sum) * real(factors)) : sum * factors;
    if (stage_.product == Product::gemmlowp) {
      const Wire unit = graph_.per_channel(powers_of_two(stage_.shift, extra_shift, kGemmlowpBits));
      product = divided(product, unit, Rounding::half_up) * unit;
    }
    Integers fractions;
    for (int c = 0; c < std::ssize(stage_.bias_fraction); ++c)
      fractions.push_back(stage_.fraction_times(c, multipliers[c]));
    if (!fractions.empty()) product = product + graph_.per_channel(fractions);
    return divided(product, graph_.per_channel(powers_of_two(stage_.shift, extra_shift)), stage_.rounding);
  }

  Wire finish(Wire sum) {
    if (stage_.bias_place == Place::before) sum = sum + channels(stage_.bias);
    if (stage_.bias_wraps) sum = (sum - INT32_MIN) % (int64_t{1} << 32) + INT32_MIN;
    Wire value = scale(sum, stage_.multiplier, 0);
    if (stage_.bias_place == Place::after) value = value + channels(stage_.bias);
    if (stage_.activation_place == Place::after) {
      value = where(value < 0,
                    divided(value * channels(stage_.negative_multiplier),
                            graph_.integer(int64_t{1} << stage_.negative_shift), stage_.rounding),
                    value);
    } else if (stage_.negative_multiplier != stage_.multiplier || stage_.negative_shift != 0) {
      value = where(sum < 0, scale(sum, stage_.negative_multiplier, stage_.negative_shift), value);
    }
    const ByteType type = stage_.type;
    value =
        stage_.overflow == Overflow::wrap
            ? (value + (type.zero_point - type.lowest())) % 256 + type.lowest()
            : clamped(value + type.zero_point, apply_overflow(type.lowest(), stage_.overflow, type), type.highest());
    return stage_.table.empty() ? bytes(value) : look_up(stage_.table, value % 256);
  }

  Wire avgpool() { return finish(sum_windows(types_[0].zero_point)); }
  Wire maxpool() { return graph_.node("MaxPool", inputs_, window()); }

  Wire add() {
    const auto term = [&](size_t i) {
      const size_t count = layer_.shape.channels;
      return (wide(inputs_[i]) - types_[i].zero_point) *
             channels(std::span(layer_.input_multipliers).subspan(i * count, count));
    };
    const Wire first = term(0);
    return finish(first + term(1));
  }

  Wire route() {
    for (size_t i = 0; layer_.groups > 1 && i < inputs_.size(); ++i) {
      const int64_t slice = shapes_[i].channels / layer_.groups;
      inputs_[i] = graph_.node("Slice", {inputs_[i], graph_.list({layer_.group * slice}),
                                         graph_.list({(layer_.group + 1) * slice}), graph_.list({1})});
    }
    return graph_.node("Concat", inputs_, {{"axis", {1}}});
  }

  Wire reorg() {
    const Shape in = shapes_[0];
    const int64_t step = layer_.window.x.stride;
    const Wire split = graph_.reshape(inputs_[0], {-1, in.channels / step / step, in.height, step, in.width, step});
    return graph_.reshape(graph_.node("Transpose", {split}, {{"perm", {0, 3, 5, 1, 2, 4}}}), planar_dims(layer_.shape));
  }

  /// With its default modes, Resize repeats each cell.
  Wire upsample() {
    const std::vector<float> factors{1, 1, static_cast<float>(layer_.window.y.stride),
                                     static_cast<float>(layer_.window.x.stride)};
    return graph_.node("Resize", {inputs_[0], {}, graph_.constant(factors, {4}, Type::FLOAT)});
  }

  Wire shuffle() {
    const Shape out = layer_.shape;
    const Wire flat = graph_.reshape(graph_.node("Transpose", inputs_, {{"perm", {0, 2, 3, 1}}}),
                                     {-1, static_cast<int64_t>(shapes_[0].size())});
    const Wire moved = graph_.node(
        "Gather", {flat, graph_.constant(layer_.origins, {out.height, out.width, out.channels}, Type::INT32)},
        {{"axis", {1}}});
    return graph_.node("Transpose", {moved}, {{"perm", {0, 3, 1, 2}}});
  }

  Wire lookup() {
    Integers rows;
    for (int64_t row = 0; row < std::ssize(layer_.table); row += 256) rows.push_back(row);
    const Wire column = wide(inputs_[0]) % 256;
    return look_up(layer_.table,
                   column + (inputs_.size() == 2 ? wide(inputs_[1]) % 256 * 256 : graph_.per_channel(rows)));
  }

  Wire cell_counts(bool counts_padding) {
    Integers counts(layer_.shape.pixels(), counts_padding ? layer_.window.taps() : 0);
    const Shape grid{layer_.shape.height, layer_.shape.width, 1};
    for (size_t i = 0; !counts_padding && i < counts.size(); ++i)
      for_each_tap(layer_.window, shapes_[0], grid.position(i), [&](int, int, int, int) { ++counts[i]; });
    return graph_.constant(counts, {grid.height, grid.width}, Type::INT64);
  }

  Wire mean() {
    const Wire sums = sum_windows(0);
    return bytes(divided(sums, cell_counts(false), Rounding::half_away));
  }

  /// A node for each addition, since their order decides how the sum rounds.
  Wire float_mean() {
    const WindowAxis y = layer_.window.y;
    const WindowAxis x = layer_.window.x;
    const Wire cells = real(wide(inputs_[0]) - types_[0].zero_point) * graph_.real(layer_.constants[0]);
    const Wire padded =
        graph_.node("Pad", {cells, graph_.list({0, 0, y.pad_before, x.pad_before, 0, 0, y.pad_after, x.pad_after})});
    Wire sum = graph_.real(0);
    for_each_position({y.size, x.size, 1}, [&](Position tap) {
      const Integers ends{tap.y + (layer_.shape.height - 1) * y.stride + 1,
                          tap.x + (layer_.shape.width - 1) * x.stride + 1};
      sum = sum + graph_.node("Slice", {padded, graph_.list({tap.y, tap.x}), graph_.list(ends), graph_.list({2, 3}),
                                        graph_.list({y.stride, x.stride})});
    });
    const Wire mean = sum / real(cell_counts(layer_.constants[1] != 0));
    const Wire level = mean / graph_.real(layer_.quantization.scales[0]);
    return saturated(nearest(level + graph_.real(layer_.quantization.zero_point)));
  }

  /// Each channel's entry of `table`, by how far it lies below the largest.
  Wire exponentials(const Wire& table) {
    const Wire values = graph_.cast(inputs_[0], Type::INT32);
    const Wire largest = graph_.node("ReduceMax", {values, graph_.list({1})});
    return graph_.node("Gather", {table, largest - values});
  }

  /// In order, and exact for integers.
  Wire channel_sum(const Wire& values) {
    const Wire running = graph_.node("CumSum", {values, graph_.integer(1)});
    return graph_.node("Gather", {running, graph_.list({-1})}, {{"axis", {1}}});
  }

  Wire float_softmax() {
    const Wire powers = exponentials(
        graph_.constant(std::vector<float>(layer_.constants.begin(), layer_.constants.end()), {257}, Type::FLOAT));
    const Wire total = channel_sum(powers);
    const Wire steps = graph_.constant(std::vector{layer_.constants[256]}, {}, Type::DOUBLE);
    const Wire scaled = graph_.cast(powers, Type::DOUBLE) * steps;
    return saturated(nearest(scaled / graph_.cast(total, Type::DOUBLE)) + layer_.quantization.zero_point);
  }

  Wire softmax() {
    constexpr int64_t kOne = int64_t{1} << 31;
    const auto times = [&](const Wire& a, const Wire& b) {
      const Wire product = a * b;
      return divided(product, graph_.integer(kOne), Rounding::half_up);
    };
    const Wire powers = exponentials(graph_.list({layer_.constants.begin(), layer_.constants.end()}));
    const Wire total = channel_sum(divided(powers, graph_.integer(1 << 12), Rounding::half_away));
    // The least power of two above the total, which has 19 fraction bits and is at least 1/2.
    Wire above = graph_.integer(1 << 19);
    for (int64_t reach = 1; reach <= layer_.shape.channels; reach *= 2) above = where(total < above, above, above * 2);
    const Wire half = total * (1 << 13) / (above / (1 << 19)) / 2;
    Wire guess =
        times(half, graph_.integer(std::llround(std::ldexp(-32.0 / 17, 29)))) + std::llround(std::ldexp(48.0 / 17, 29));
    for (int step = 0; step < 3; ++step)
      guess = guess + clamped(times(guess, times(half, guess) * -1 + kOne / 4) * 4, -kOne, kOne - 1);
    const Wire shares = times(clamped(guess * 2, -kOne, kOne - 1), powers);
    return saturated(divided(shares, above * 8, Rounding::half_away) + layer_.quantization.lowest());
  }

  OnnxWriter& graph_;
  const Layer& layer_;
  const OutputStage& stage_;
  std::vector<Wire> inputs_;
  std::vector<Shape> shapes_;
  std::vector<ByteType> types_;
};

}  // namespace

Wire write_layer(OnnxWriter& graph, const Model& model, const Layer& layer, std::vector<Wire> inputs) {
  return LayerWriter(graph, model, layer, std::move(inputs)).write();
}

}  // namespace goldvec::exporting
