#pragma once

#include "goldvec/sim/quantize/frontier.hpp"
#include "goldvec/sim/quantize/scales.hpp"

namespace goldvec {

/// value[i] is about multipliers[i] / 2^shift.
struct FixedPoint {
  std::vector<int32_t> multipliers;
  int shift = 0;
};

/// The nearest multipliers of at most `bits` bits, under the shortest shift that loses none of them.
FixedPoint to_fixed_point(std::span<const double> values, int bits);

/// A leaky slope that the user gives is kept exactly if it has at most this many fraction bits.
inline constexpr int kMostSlopeBits = 15;

/// A leaky slope in 0..1 as a constant of 8 bits and a shift: 0.1 is 205 / 2^11.
std::pair<int32_t, int> to_slope(double slope);

/// What an operator needs to make its integer layer, once the layers before it are made.
/// A "step" is the real value of one unit of a channel's accumulator.
struct LayerQuantizer {
  const Model& model;
  const FloatLayer& source;
  int index;
  std::span<const Distribution> seen;  ///< the output, before the activation
  std::span<const double> sensitivity;
  const Arithmetic& arithmetic;
  int weight_bits;
  Scales& scales;
  const Frontier* frontier;  ///< null if weights are only to be rounded

  const Quantization& input(int which) const { return model.layers[source.inputs[which]].quantization; }

  /// The scales that the output stage rounds to: the output's, or those of its table's index.
  std::vector<double> stage_scales() const { return stage_quantization().scales; }

  /// Builds the output stage for accumulators whose steps are given.
  void fit_fixed_steps(std::span<const double> steps, Layer& layer) const;

  /// Builds the output stage for steps of at least `least`, and returns those that its multipliers hit exactly.
  /// A step of 1 adds `noise` to the variance of each channel's sums.
  std::vector<double> fit_free_steps(std::vector<double> least, std::span<const double> noise, Layer& layer) const;

  void set_biases(std::span<const double> biases, std::span<const double> steps, Layer& layer) const;

 private:
  /// The bits of a multiplier that the fit may choose.
  int free_bits() const;
  Quantization stage_quantization() const;
  void balance_shared_ratio(std::span<const double> least, std::span<const double> noise) const;
  void complete_stage(const Quantization& rounded, Layer& layer) const;
};

}  // namespace goldvec
