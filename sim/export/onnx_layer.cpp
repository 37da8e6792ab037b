#include "goldvec/sim/export/onnx_layer.hpp"

#if __has_include(<xtensor/containers/xadapt.hpp>)
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/misc/xmanipulation.hpp>
#else
#include <numeric>
#include <xtensor/xadapt.hpp>
#include <xtensor/xmanipulation.hpp>
#endif

#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/export/onnx_softmax.hpp"
#include "goldvec/sim/export/onnx_stage.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::exporting {
namespace {

using Type = ::onnx::TensorProto;

/// Filter, channel, row, column.
std::vector<int8_t> planar_bytes(const Weights& weights) {
  const auto bytes = xt::adapt(weights.values.data(), weights.values.size(), xt::no_ownership(),
                               std::vector<size_t>(weights.sides.begin(), weights.sides.end()));
  const auto planar = xt::transpose(bytes, {0, 3, 1, 2});
  return {planar.begin(), planar.end()};
}

/// One layer's nodes. Wide values are int64, in which every product is exact.
class LayerWriter {
 public:
  LayerWriter(OnnxWriter& graph, const Model& model, const Layer& layer, std::vector<Wire> inputs)
      : graph_(graph),
        layer_(layer),
        inputs_(std::move(inputs)),
        shapes_(model.input_shapes(layer)),
        formats_(model.input_formats(layer)) {}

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
        {&ops::pad, &LayerWriter::pad},
        {&ops::pair_float32, &LayerWriter::float_pair},
        {&ops::lookup, &LayerWriter::lookup},
        {&ops::mean, &LayerWriter::mean},
        {&ops::mean_float32, &LayerWriter::float_mean},
        {&ops::strided, &LayerWriter::strided},
        {&ops::concat, &LayerWriter::concat},
        {&ops::maximum, &LayerWriter::extreme},
        {&ops::minimum, &LayerWriter::extreme},
        {&ops::argmax, &LayerWriter::argmax},
        {&ops::mul, &LayerWriter::mul},
        {&ops::matmul, &LayerWriter::matmul},
        {&ops::bilinear, &LayerWriter::bilinear},
        {&ops::bilinear_float32, &LayerWriter::float_bilinear},
        {&ops::softmax, &LayerWriter::softmax},
        {&ops::softmax_float32, &LayerWriter::softmax},
        {&ops::log_softmax, &LayerWriter::softmax}};
    require(writers.contains(layer_.op), "{} has no ONNX form", layer_.op->name);
    return (this->*writers.at(layer_.op))();
  }

 private:
  Wire wide(const Wire& wire) { return graph_.wide(wire); }
  Wire real(const Wire& wire) { return graph_.cast(wire, Type::FLOAT); }
  Wire stored(const Wire& wire) { return graph_.cast(wire, type_of(layer_.storage())); }
  Wire saturated(const Wire& wire) {
    return stored(clamped(wire, layer_.quantization.lowest(), layer_.quantization.highest()));
  }
  Wire nearest(const Wire& wire) { return wide(graph_.node("Round", {wire})); }
  Wire byte(int64_t value, bool is_signed) {
    return graph_.constant(std::vector{static_cast<int8_t>(value)}, {}, type_of({1, is_signed}));
  }
  Wire centred(size_t input) { return wide(inputs_[input]) - formats_[input].zero_point; }
  Wire finish(const Wire& sums) { return stored(write_stage(layer_, sums)); }
  const std::vector<double>& constants() const { return layer_.get<RealConstants>().values; }

  /// Whether ONNX's own integer convolution, which takes bytes and sums in 32 bits, can form the sums.
  bool sums_bytes() const {
    const bool has_wide_weights = layer_.is(ops::conv) && weights_of(layer_).bits > 8;
    return formats_[0].fits_a_byte() && !has_wide_weights && layer_.accumulator.is_exact() &&
           (!layer_.op->accumulates() || layer_.proven.sum_bits <= 32);
  }

  /// With zeros.
  Wire padded(const Wire& values) {
    const auto& [y, x] = layer_.window;
    const auto [before, after] = ChannelPadding::of(layer_);
    return graph_.node(
        "Pad", {values, graph_.list({0, before, y.pad_before, x.pad_before, 0, after, y.pad_after, x.pad_after})});
  }

  /// For each kernel position, in order, the padded cells that it meets.
  std::vector<Wire> by_kernel_position(const Wire& cells) {
    const WindowAxis y = layer_.window.y;
    const WindowAxis x = layer_.window.x;
    std::vector<Wire> slices;
    for_each_position({y.size, x.size, 1}, [&](Position tap) {
      const Int64s ends{tap.y + (layer_.shape.height - 1) * y.stride + 1,
                        tap.x + (layer_.shape.width - 1) * x.stride + 1};
      slices.push_back(graph_.node("Slice", {cells, graph_.list({tap.y, tap.x}), graph_.list(ends), graph_.list({2, 3}),
                                             graph_.list({y.stride, x.stride})}));
    });
    return slices;
  }

  static Wire added(std::span<const Wire> parts) { return std::accumulate(parts.begin() + 1, parts.end(), parts[0]); }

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
  Wire sum_products(const std::vector<int8_t>& weights, int64_t weight_zero, int groups, int64_t input_zero) {
    const int lift = formats_[0].is_signed ? 128 : 0;
    const Wire input = lift == 0 ? inputs_[0] : graph_.cast(wide(inputs_[0]) + lift, Type::UINT8);
    const Int64s dims{layer_.shape.channels, shapes_[0].channels / groups, layer_.window.y.size, layer_.window.x.size};
    return wide(graph_.node(
        "ConvInteger",
        {input, graph_.constant(weights, dims, Type::UINT8), byte(input_zero + lift, false), byte(weight_zero, false)},
        convolution(groups)));
  }

  Wire sum_windows(int64_t input_zero) {
    if (!sums_bytes()) return added(by_kernel_position(padded(wide(inputs_[0]) - input_zero)));
    return sum_products(std::vector<int8_t>(static_cast<size_t>(layer_.shape.channels) * layer_.window.taps(), 1), 0,
                        layer_.shape.channels, input_zero);
  }

  /// Filter, channel, row, column, in the given signedness.
  std::vector<int8_t> weights_as(bool is_signed) const {
    const Weights& weights = weights_of(layer_);
    std::vector<int8_t> result = planar_bytes(weights);
    for (int8_t& value : result) value = static_cast<int8_t>(value ^ (is_signed == weights.is_signed ? 0 : 0x80));
    return result;
  }

  int weight_zero_as(bool is_signed, int filter) const {
    const Weights& weights = weights_of(layer_);
    return weights.zero_points[filter] + (weights.is_signed ? 128 : 0) - (is_signed ? 128 : 0);
  }

  /// A matrix product for each kernel position, since no convolution takes int64.
  Wire wide_conv_sums() {
    const Weights& weights = weights_of(layer_);
    const int64_t groups = layer_.groups;
    const int64_t depth = weights.group_channels();
    std::vector<Wire> parts = by_kernel_position(padded(centred(0)));
    for (size_t tap = 0; tap < parts.size(); ++tap) {
      Int64s matrix(layer_.shape.channels * depth);
      for (int filter = 0; filter < layer_.shape.channels; ++filter) {
        for (int64_t c = 0; c < depth; ++c)
          matrix[filter * depth + c] =
              weights.values[weights.index(filter) + tap * depth + c] - weights.zero_points[filter];
      }
      const Wire cells = graph_.reshape(parts[tap], {-1, groups, depth, static_cast<int64_t>(layer_.shape.pixels())});
      parts[tap] = graph_.node(
          "MatMul", {graph_.constant(matrix, {groups, layer_.shape.channels / groups, depth}, Type::INT64), cells});
    }
    return graph_.reshape(added(parts), planar_dims(layer_.shape));
  }

  /// The stage, if it is the one that QLinearConv has, with at most a ReLU and a table after it.
  std::optional<StandardStage> as_qlinear_stage() const {
    const std::optional<StandardStage> stage = StandardStage::match(layer_.stage);
    if (!stage || !stage->format.fits_a_byte() || stage->format.is_signed != formats_[0].is_signed) return std::nullopt;
    const bool is_linear = stage->negative_multiplier == stage->multiplier && stage->negative_shift == 0;
    const bool rounds_alike = stage->product == Product::float32 && stage->rounding == Rounding::half_even &&
                              stage->overflow == Overflow::saturate && stage->activation_place == Place::before;
    const bool fits = layer_.proven.stage_bits <= 32 && all_equal(weights_of(layer_).zero_points);
    return rounds_alike && fits && (is_linear || is_relu(*stage)) ? stage : std::nullopt;
  }

  static bool is_relu(const StandardStage& stage) {
    return stage.negative_multiplier == std::vector<int32_t>(stage.multiplier.size());
  }

  Wire conv() {
    if (!sums_bytes()) return finish(wide_conv_sums());
    if (const std::optional<StandardStage> stage = as_qlinear_stage()) return qlinear_conv(*stage);
    const Weights& weights = weights_of(layer_);
    const bool one_zero_point = all_equal(weights.zero_points);
    const int64_t input_zero = formats_[0].zero_point;
    const Wire sums =
        sum_products(weights_as(false), one_zero_point ? weight_zero_as(false, 0) : 0, layer_.groups, input_zero);
    if (one_zero_point) return finish(sums);
    std::vector<int8_t> zeros(weights.values.size());
    for (size_t i = 0; i < zeros.size(); ++i)
      zeros[i] = static_cast<int8_t>(weight_zero_as(false, static_cast<int>(i / weights.filter_size())));
    return finish(sums - sum_products(zeros, 0, layer_.groups, input_zero));
  }

  /// The stage's own ratio stands as the weights' scale, between tensors of scale 1.
  Wire qlinear_conv(const StandardStage& stage) {
    const bool is_signed = stage.format.is_signed;
    const DataType type = type_of({1, is_signed});
    const int64_t filters = layer_.shape.channels;
    std::vector<float> ratios;
    for (int c = 0; c < filters; ++c)
      ratios.push_back(std::ldexp(static_cast<float>(stage.multiplier[c]), -stage.shift[c]));
    const Int64s dims{filters, weights_of(layer_).group_channels(), layer_.window.y.size, layer_.window.x.size};
    const Wire zero = byte(stage.format.zero_point, is_signed);
    const std::vector weight_zeros(filters, static_cast<int8_t>(weight_zero_as(is_signed, 0)));
    const std::vector<int32_t> biases(stage.bias.begin(), stage.bias.end());
    Wire result =
        graph_.node("QLinearConv",
                    {inputs_[0], graph_.real(1), byte(formats_[0].zero_point, is_signed),
                     graph_.constant(weights_as(is_signed), dims, type),
                     graph_.constant(ratios, {filters}, Type::FLOAT), graph_.constant(weight_zeros, {filters}, type),
                     graph_.real(1), zero, graph_.constant(biases, {filters}, Type::INT32)},
                    convolution(layer_.groups));
    if (is_relu(stage) && stage.format.zero_point > (is_signed ? -128 : 0))
      result = graph_.node("Clip", {result, zero});
    return stage.table.empty() ? result : stored(look_up(stage.table, wide(result)));
  }

  Wire avgpool() { return finish(sum_windows(formats_[0].zero_point)); }
  Wire pad() { return stored(padded(centred(0)) + formats_[0].zero_point); }

  Wire maxpool() {
    if (formats_[0].fits_a_byte()) return graph_.node("MaxPool", inputs_, window());
    require(formats_[0].bits < 64, "ONNX cannot pool values of 64 bits");
    const int64_t lowest = formats_[0].lowest();
    const std::vector<Wire> cells = by_kernel_position(padded(wide(inputs_[0]) - lowest));
    const auto larger = [](const Wire& a, const Wire& b) { return where(a < b, b, a); };
    return stored(std::accumulate(cells.begin() + 1, cells.end(), cells[0], larger) + lowest);
  }

  Wire add() {
    const std::vector<int32_t>& multipliers = layer_.get<InputMultipliers>().values;
    const auto middle = multipliers.begin() + layer_.shape.channels;
    const Wire first = centred(0) * graph_.per_channel(Int64s(multipliers.begin(), middle));
    return finish(first + centred(1) * graph_.per_channel(Int64s(middle, multipliers.end())));
  }

  Wire float_pair() {
    const auto& rule = layer_.get<PairRule>();
    const Wire first = real(centred(0)) * graph_.real(rule.scales[0]);
    const Wire second = real(centred(1)) * graph_.real(rule.scales[1]);
    const Wire result =
        graph_.node(std::array{"Add", "Sub", "Mul"}.at(static_cast<size_t>(rule.function)), {first, second});
    const Wire steps = nearest(result / graph_.real(layer_.quantization.scales[0]));
    return stored(clamped(steps + layer_.quantization.zero_point, rule.limits.low, rule.limits.high));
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

  Wire upsample() {
    const auto repeat = [&](const Wire& values, int axis, int count, int stride) {
      Int64s origins(count);
      for (int i = 0; i < count; ++i) origins[i] = i / stride;
      return graph_.node("Gather", {values, graph_.list(origins)}, {{"axis", {axis}}});
    };
    const Wire rows = repeat(inputs_[0], 2, layer_.shape.height, layer_.window.y.stride);
    return repeat(rows, 3, layer_.shape.width, layer_.window.x.stride);
  }

  Wire concat() {
    return graph_.node("Concat", inputs_, {{"axis", {layer_.get<Joining>().side == PictureAxis::rows ? 2 : 3}}});
  }

  Wire extreme() {
    const Wire first = wide(inputs_[0]);
    const Wire second = wide(inputs_[1]);
    return stored(where(layer_.is(ops::maximum) ? first < second : first > second, second, first));
  }

  Wire argmax() {
    const int64_t takes_last = layer_.get<TieRule>().takes_last ? 1 : 0;
    return stored(graph_.node("ArgMax", {wide(inputs_[0])}, {{"axis", {1}}, {"select_last_index", {takes_last}}}));
  }

  Wire mul() { return finish(centred(0) * centred(1)); }

  Wire matmul() {
    const Wire sums = graph_.node("MatMul", {channels_last(centred(0)), channels_last(centred(1))});
    return finish(channels_first(sums));
  }

  /// The entries of a bilinear layer's list that belong to one of the two cells of each row, or of each column.
  template <class T>
  std::vector<T> blend_entries(const std::vector<T>& list, PictureAxis side, int cell) const {
    const int first = side == PictureAxis::rows ? 0 : layer_.shape.height;
    std::vector<T> entries(layer_.shape.*Joining{side}.length());
    for (size_t i = 0; i < entries.size(); ++i) entries[i] = list[2 * (first + i) + cell];
    return entries;
  }

  Wire blended_cells(const Wire& values, const std::vector<int32_t>& cells, PictureAxis side, int cell) {
    const std::vector<int32_t> places = blend_entries(cells, side, cell);
    return graph_.node("Gather", {values, graph_.constant(places, {std::ssize(places)}, Type::INT32)},
                       {{"axis", {side == PictureAxis::rows ? 2 : 3}}});
  }

  template <class T>
  Wire blend_weights(const std::vector<T>& weights, DataType type, PictureAxis side, int cell) {
    const std::vector<T> own = blend_entries(weights, side, cell);
    return graph_.constant(own, side == PictureAxis::rows ? Int64s{std::ssize(own), 1} : Int64s{std::ssize(own)}, type);
  }

  Wire bilinear() {
    const auto& blends = layer_.get<Blends>();
    const Int64s weights(blends.weights.begin(), blends.weights.end());
    Wire sums = centred(0);
    for (const PictureAxis side : all_values<PictureAxis>()) {
      const auto part = [&](int cell) {
        return blended_cells(sums, blends.cells, side, cell) * blend_weights(weights, Type::INT64, side, cell);
      };
      const Wire first = part(0);
      sums = first + part(1);
    }
    return finish(sums);
  }

  /// A node for each operation, since their order decides how the sum rounds.
  Wire float_bilinear() {
    const auto& blends = layer_.get<RealBlends>();
    const std::vector<float> shares(blends.shares.begin(), blends.shares.end());
    const bool is_onnx = blends.rule == BlendRule::onnx;
    const Wire values = is_onnx ? real(centred(0)) * graph_.real(blends.input_scale[0]) : real(inputs_[0]);
    std::vector<Wire> parts;
    for (int corner = 0; corner < 4; ++corner) {
      const int row = is_onnx ? corner / 2 : corner % 2;
      const int column = is_onnx ? corner % 2 : corner / 2;
      const Wire rows = blended_cells(values, blends.cells, PictureAxis::rows, row);
      const Wire cells = blended_cells(rows, blends.cells, PictureAxis::columns, column);
      const Wire of_row = blend_weights(shares, Type::FLOAT, PictureAxis::rows, row);
      const Wire of_column = blend_weights(shares, Type::FLOAT, PictureAxis::columns, column);
      parts.push_back(is_onnx ? of_column * of_row * cells : cells * of_row * of_column);
    }
    if (!is_onnx) return saturated(wide(added(parts) + graph_.real(0.5)));
    return saturated(nearest(added(parts) / graph_.real(layer_.quantization.scales[0])) +
                     layer_.quantization.zero_point);
  }

  Wire channels_last(const Wire& values) { return graph_.node("Transpose", {values}, {{"perm", {0, 2, 3, 1}}}); }
  Wire channels_first(const Wire& values) { return graph_.node("Transpose", {values}, {{"perm", {0, 3, 1, 2}}}); }

  Wire copied(const std::vector<int32_t>& origins) {
    const Shape out = layer_.shape;
    const Wire flat = graph_.reshape(channels_last(inputs_[0]), {-1, static_cast<int64_t>(shapes_[0].size())});
    const Wire places = graph_.constant(origins, {out.height, out.width, out.channels}, Type::INT32);
    return channels_first(graph_.node("Gather", {flat, places}, {{"axis", {1}}}));
  }

  Wire shuffle() { return copied(layer_.get<Origins>().values); }

  Wire strided() {
    const auto& strides = layer_.get<Strides>();
    std::vector<int32_t> origins(layer_.shape.size());
    for (size_t i = 0; i < origins.size(); ++i) origins[i] = static_cast<int32_t>(strides.origin(i));
    return copied(origins);
  }

  Wire lookup() {
    const auto& [table, listed] = layer_.get<LookupTable>();
    const auto length = [&](size_t input) { return static_cast<int64_t>(LookupTable::row_length(formats_[input])); };
    Int64s rows;
    for (int64_t row = 0; row < std::ssize(table); row += length(0)) rows.push_back(row);
    const Wire column = wide(inputs_[0]) % length(0);
    if (!listed.empty()) {
      const Shape out = layer_.shape;
      const Wire own = channels_first(graph_.constant(listed, {1, out.height, out.width, out.channels}, Type::INT32));
      return stored(look_up(table, wide(own) * length(0) + column));
    }
    const Wire row = inputs_.size() == 2 ? wide(inputs_[1]) % length(1) * length(0) : graph_.per_channel(rows);
    return stored(look_up(table, column + row));
  }

  Wire cell_counts(bool counts_padding) {
    Int64s counts(layer_.shape.pixels(), counts_padding ? layer_.window.taps() : 0);
    const Shape grid{layer_.shape.height, layer_.shape.width, 1};
    for (size_t i = 0; !counts_padding && i < counts.size(); ++i)
      for_each_tap(layer_.window, shapes_[0], grid.position(i), [&](int, int, int, int) { ++counts[i]; });
    return graph_.constant(counts, {grid.height, grid.width}, Type::INT64);
  }

  Wire mean() {
    const Wire sums = sum_windows(0);
    return stored(divided(sums, cell_counts(false), Rounding::half_away));
  }

  /// A node for each addition, since their order decides how the sum rounds.
  Wire float_mean() {
    const Wire sum = added(by_kernel_position(padded(real(centred(0)) * graph_.real(constants()[0]))));
    const Wire mean = sum / real(cell_counts(constants()[1] != 0));
    if (constants().size() == 3) {
      const Wire steps = mean * graph_.real(constants()[2]) / graph_.real(layer_.quantization.scales[0]);
      return saturated(nearest(steps) + layer_.quantization.zero_point);
    }
    const Wire level = mean / graph_.real(layer_.quantization.scales[0]);
    return saturated(nearest(level + graph_.real(static_cast<double>(layer_.quantization.zero_point))));
  }

  Wire softmax() { return saturated(write_softmax(layer_, inputs_[0])); }

  OnnxWriter& graph_;
  const Layer& layer_;
  std::vector<Wire> inputs_;
  std::vector<Shape> shapes_;
  std::vector<NumberFormat> formats_;
};

}  // namespace

Wire write_layer(OnnxWriter& graph, const Model& model, const Layer& layer, std::vector<Wire> inputs) {
  return LayerWriter(graph, model, layer, std::move(inputs)).write();
}

}  // namespace goldvec::exporting
