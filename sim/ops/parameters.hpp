// The parameters of each operator that has any. Each type lists its own once, for every file format and for Python.
#pragma once

#include "goldvec/sim/arithmetic/scaling.hpp"
#include "goldvec/sim/graph/node.hpp"
#include "goldvec/sim/tensor/fields.hpp"

namespace goldvec {

/// conv
struct Weights {
  IntegerArray values;
  std::array<int, 4> sides{};  ///< filters, rows, columns, and channels within the group
  int bits = 8;
  bool is_signed = true;
  std::vector<int32_t> zero_points;  ///< one per filter
  std::vector<double> scales;        ///< the real value of one step of each filter's sum

  NumberFormat format(int filter) const { return {bits, is_signed, false, zero_points[filter]}; }
  Storage storage() const { return NumberFormat{bits, is_signed}.storage(); }
  int group_channels() const { return sides[3]; }
  size_t filter_size() const { return size_t{1} * sides[1] * sides[2] * sides[3]; }
  size_t index(int filter, int row = 0, int column = 0, int channel = 0) const {
    return filter * filter_size() + (size_t{1} * row * sides[2] + column) * sides[3] + channel;
  }
  /// A filter's weights less their zero point.
  std::vector<int64_t> centred(int filter) const;
  /// A filter's memory, for weights of up to 8 bits.
  std::span<const int8_t> filter_bytes(int filter) const {
    return values.bytes().subspan(index(filter), filter_size());
  }

  /// Gives them this shape, and the storage of their format. The values are uninitialised.
  void resize(const std::array<int, 4>& wanted);

  Fields fields() {
    return {{"weights_signed", &is_signed, "Whether the weights are signed."},
            {"weights_bits", &bits, "The width of each weight.", left_out_if(bits == 8)},
            {"weights", ArrayField{&values, sides, bits}, "Indexed filter, row, column, channel within the group."},
            {"weight_zero_points", &zero_points, "Per filter."},
            {"accumulator_scales", &scales, "The real value of one step of each filter's sum."}};
  }
};

inline const Weights& weights_of(const Node& layer) { return layer.get<Weights>(); }

/// The sum of a filter's positive weights, and the magnitude of the sum of its negative ones, zero point removed.
struct WeightSums {
  int64_t positive = 0;
  int64_t negative = 0;
};

WeightSums weight_sums(const Weights& weights, int filter);

/// add
struct InputMultipliers {
  std::vector<int32_t> values;

  Fields fields() { return {{"input_multipliers", &values, "Per channel of the first input, then of the second."}}; }
};

/// shuffle
struct Origins {
  std::vector<int32_t> values;

  Fields fields() { return {{"origins", &values, "The input element that each output copies."}}; }
};

/// strided. The origins of the outputs, in memory order, are those of nested loops.
struct Strides {
  int first = 0;
  std::vector<int32_t> counts{};  ///< the outermost loop comes first
  std::vector<int32_t> steps{};

  /// The loops that give these origins, if a few do.
  static std::optional<Strides> match(std::span<const int32_t> origins);
  int64_t origin(size_t output) const;

  Fields fields() {
    return {{"first_origin", &first, "The input element that a strided copy starts at."},
            {"loop_counts", ShortList{&counts}, "The lengths of its nested loops, from the outermost."},
            {"loop_steps", ShortList{&steps}, "How many input elements each of them moves on."}};
  }
};

enum class PictureAxis { rows, columns };
constexpr auto names(PictureAxis) { return name_list("rows", "columns"); }

/// concat
struct Joining {
  PictureAxis side = PictureAxis::rows;

  int Shape::*length() const { return side == PictureAxis::rows ? &Shape::height : &Shape::width; }
  Fields fields() { return {{"along", Choice::of(side), "What a concat layer joins: rows or columns."}}; }
};

/// pad
struct ChannelPadding {
  int before = 0;
  int after = 0;

  static ChannelPadding of(const Node& node) {
    return node.find<ChannelPadding>() != nullptr ? node.get<ChannelPadding>() : ChannelPadding{};
  }
  Fields fields() {
    return {{"channel_padding", Tuple{&before, &after}, "The channels that a pad layer adds before and after.",
             left_out_if(before == 0 && after == 0)}};
  }
};

/// bilinear. Each output row blends two input rows, and then each output column two input columns.
struct Blends {
  std::vector<int32_t> cells{};
  std::vector<int32_t> weights{};

  Fields fields() {
    return {{"blend_cells", &cells, "Two input rows for each output row, then two columns for each column."},
            {"blend_weights", &weights, "The weight of each of them."}};
  }
};

/// Whose float32 arithmetic a resize follows.
enum class BlendRule { onnx, tflite };
constexpr auto names(BlendRule) { return name_list("onnx", "tflite"); }

/// bilinear_float32, and a float network's bilinear
struct RealBlends {
  std::vector<int32_t> cells{};
  std::vector<double> shares{};
  BlendRule rule = BlendRule::onnx;
  std::vector<double> input_scale{};  ///< of one value

  Fields fields() {
    return {{"blend_cells", &cells},
            {"blend_shares", &shares, "The real weight of each cell that bilinear_float32 blends."},
            {"blend_rule", Choice::of(rule), "Whose order of float operations it has."},
            {"constants", &input_scale}};
  }
};

/// argmax
struct TieRule {
  bool takes_last = false;

  Fields fields() { return {{"takes_last", &takes_last, "Whether argmax gives the last of equal channels."}}; }
};

/// A float network's lookup: a function of a value and of its channel.
using FloatCurve = std::function<float(float, int)>;

/// lookup
struct LookupTable {
  static constexpr int kMostBits = 16;
  IntegerArray entries;
  std::vector<int32_t> rows{};  ///< empty, or the row of each element

  /// A row is indexed by an input's value read as unsigned, and covers at least a whole byte.
  static size_t row_length(const NumberFormat& input) { return size_t{1} << std::max(8, input.bits); }

  Fields fields() {
    return {{"table", ArrayField{&entries}, "The output for each input value, in rows."},
            {"table_rows", &rows, "The row that each element uses, if that is not its channel's.",
             left_out_if(rows.empty())}};
  }
};

/// mean_float32, softmax and softmax_float32
struct RealConstants {
  std::vector<double> values;

  Fields fields() { return {{"constants", &values, "Those of another runtime's mean or softmax."}}; }
};

/// softmax_int16
struct SoftmaxTables {
  Factor to_table;
  IntegerArray entries;

  Fields fields() {
    return {{"input_multiplier", &to_table.multiplier, "Scales a 16-bit softmax's input to its table."},
            {"input_shift", &to_table.shift, "The shift that follows it."},
            {"table", ArrayField{&entries}}};
  }
};

/// log_softmax
struct LogSoftmaxTables {
  static constexpr int kExponentialBits = 19;
  static constexpr int kDepthBits = 26;

  std::vector<int64_t> exponentials{};
  std::vector<int64_t> depths{};
  Factor to_output{};

  /// Rounds the real function for an input of that format and scale.
  static LogSoftmaxTables nearest(const NumberFormat& input, double input_scale, double output_scale);

  Fields fields() {
    return {{"exponentials", &exponentials, "Of a log_softmax, for each distance below the largest value."},
            {"depths", &depths, "Those distances, with 26 fraction bits."},
            {"output_multiplier", &to_output.multiplier, "Scales a log_softmax's result to its output."},
            {"output_shift", &to_output.shift, "The shift that follows it."}};
  }
};

enum class PairFunction { add, subtract, multiply };
constexpr auto names(PairFunction) { return name_list("add", "subtract", "multiply"); }

/// pair_float32 and pair_fixed
struct PairRule {
  PairFunction function = PairFunction::add;
  /// pair_float32: the scales of the two inputs.
  std::vector<double> scales{};
  /// pair_fixed: a multiplier and a shift for the first input, for the second, and for their result.
  std::vector<int32_t> factors{};
  int gain_bits = 0;  ///< pair_fixed: each input is first shifted this far to the left
  Product product = Product::gemmlowp;
  Bound limits{};  ///< of the output

  Fields fields() {
    return {{"function", Choice::of(function), "What a pair layer does: add, subtract or multiply."},
            {"constants", &scales},
            {"factors", &factors, "A pair_fixed layer's three multipliers, each followed by its shift."},
            {"gain_bits", &gain_bits, "The left shift of a pair_fixed layer's inputs."},
            {"product", Choice::of(product)},
            {"lowest", &limits.low, "The least output of a pair layer."},
            {"highest", &limits.high, "The greatest."}};
  }
};

}  // namespace goldvec
