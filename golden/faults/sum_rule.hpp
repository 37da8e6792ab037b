#pragma once

#include <optional>

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {

/// Ways in which hardware may gather and add other values than the model does. The default departs in none.
struct SumRule {
  enum class Input { as_given, reversed_channels, other_resize, chw_read_as_hwc, hwc_read_as_chw, reversed_order };
  enum class Border { as_given, value, edge, reflect };
  enum class Reorg { as_given, phases_first, channels_first };
  enum class Adder {
    exact,
    unsigned_pairs,  ///< vpmaddubsw: pairs of (x + 128) * w saturate at 16 bits
    centred_pairs,   ///< the same on x less its zero point
    saturating,      ///< every partial sum saturates at `adder_bits`
  };

  Input input = Input::as_given;
  bool flips_input_sign = false;
  bool flips_weight_sign = false;
  bool drops_zero_point = false;
  Border border = Border::as_given;
  int64_t border_value = 0;
  std::optional<Window> window{};
  bool flips_rows = false;
  bool flips_columns = false;
  bool transposes = false;
  /// Orders of the letters o, h, w and i: how the weights were written, and how the hardware reads them.
  std::string_view weights_written{};
  std::string_view weights_read{};
  int first_dropped = 0;  ///< input channels of each group
  int end_dropped = 0;
  Adder adder = Adder::exact;
  int adder_bits = 0;
  bool adder_starts_at_bias = false;
  bool adds_by_channel = false;              ///< in (channel, row, column) order, not (row, column, channel)
  std::optional<Accumulator> accumulator{};  ///< in place of the layer's own
  bool shifts_after_adding = false;          ///< where each product should be shifted
  Reorg reorg = Reorg::as_given;

  bool operator==(const SumRule&) const = default;
};

/// A layer's inputs, as its hardware had them.
struct Stimulus {
  std::vector<Operand> operands;
  const Tensor* resized_otherwise = nullptr;  ///< the picture, stretched if the model letterboxes, or the reverse
};

/// A layer's accumulators, or the values that it moves, under a rule. Keeps references to all three arguments.
class FaultySums {
 public:
  FaultySums(const Layer& layer, const Stimulus& stimulus, const SumRule& rule);

  int64_t at(Position position) const;
  Tensor all() const;

  /// A convolution's weights as the hardware sees them, less their zero point, in the order that it adds them.
  template <class Value = int64_t>
  std::vector<Value> filter(int index) const;

 private:
  int64_t cell(int y, int x, int channel) const;
  int64_t moved(Position position) const;
  /// Writes the window's values `step` apart, in the order of filter().
  template <class Value>
  void gather(Position output, Value* values, size_t step) const;
  size_t term_index(size_t tap, size_t channel) const;

  /// Bytes that are summed exactly in 32 bits have vector loops of their own.
  bool sums_bytes() const;
  template <size_t kWidth>
  void add_byte_products(int filter_index, std::span<const int16_t> weights, const int16_t* windows,
                         int32_t* sums) const;
  Tensor all_byte_sums() const;
  int64_t add_products(int filter_index, std::span<const int64_t> weights, std::span<const int64_t> window) const;
  Tensor all_wide_sums() const;

  const Layer& layer_;
  const SumRule& rule_;
  Accumulator accumulator_;
  Window window_;
  std::vector<Operand> operands_;
};

}  // namespace goldvec
