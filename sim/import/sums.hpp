#pragma once

#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/import/backend.hpp"
#include "goldvec/sim/quantize/options.hpp"

namespace goldvec::importing {

/// A layer whose accumulators are known, and which waits for its grid. The real value of one is
/// clamp(leak(gain * (accumulator + bias))).
struct Sums {
  /// `altered` sums have been through more than a runtime's integer kernel does.
  enum class Form { convolution, dense, average, altered };

  Layer layer;
  Form form;
  Grid input;
  std::vector<double> gains;
  std::vector<double> biases;
  Average average = Average::over_window;
  float slope = 1;
  float low = -INFINITY;
  float high = INFINITY;
  bool has_short_bias = false;     ///< the file stores it in 32 bits
  bool has_real_bias = false;      ///< the file stores it as floats
  bool has_signed_factors = true;  ///< its weights, or the second matrix of a product
  bool is_in_floats = false;       ///< the file's graph shows that its runtime uses no integer kernel
  float factor = 1;                ///< of an average that is altered by that alone

  /// Whether its input, any weights and `output` have at most 8 bits.
  bool has_bytes_alone(const Grid& output) const;
  /// Whether `apply` can do it.
  bool can_apply(const Operation& operation) const;
  double real(size_t channel, int64_t sum) const;
  void apply(const Operation& operation, const Constant& operand);
  /// Whether float32 arithmetic takes every sum within the bounds to that grid with no rounding on the way.
  bool are_exact_in_floats(std::span<const Bound> bounds, const Grid& output) const;
  std::vector<double> ratios(const Grid& output) const;
};

/// The nearest multiplier of exactly `bits` bits, and its shift.
std::pair<int32_t, int32_t> normalized_multiplier(double ratio, int bits);

/// A stage with the multipliers, shifts and rules of `arithmetic`.
StandardStage stage_for(std::span<const double> ratios, const Arithmetic& arithmetic);

/// ONNX Runtime's quantizer gives a nearly dead filter a bias at the very end of 32 bits. This lets such a sum wrap, as
/// that runtime does, or else moves the bias in just far enough. Returns whether there was one.
bool allow_for_huge_biases(StandardStage& stage, std::span<const Bound> bounds, bool wraps);

/// Empties each filter that batch norm has all but switched off, since its bias would fit no register.
void empty_dead_filters(Sums& sums, std::span<const Bound> bounds, const Grid& output);

/// Gives `stage` its bias, activation and limits.
StandardStage complete_stage(Sums sums, StandardStage stage, const Grid& output);

/// Puts a step that multiplies by `ratios` as doubles in the place of the stage's integer multipliers.
void scale_in_doubles(const std::vector<double>& ratios, OutputStage& stage);

/// The layer, with a stage that is complete.
Layer complete_layer(Sums sums, const StandardStage& stage, const Grid& output);

}  // namespace goldvec::importing
