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

/// lookup
struct LookupTable {
  static constexpr int kMostBits = 16;
  IntegerArray entries;

  /// A row is indexed by an input's value read as unsigned, and covers at least a whole byte.
  static size_t row_length(const NumberFormat& input) { return size_t{1} << std::max(8, input.bits); }

  Fields fields() { return {{"table", ArrayField{&entries}, "The output for each input value, in rows."}}; }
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
