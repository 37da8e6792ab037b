#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/quantize/calibrate.hpp"
#include "goldvec/sim/quantize/options.hpp"

namespace goldvec {

/// value[i] is about multipliers[i] / 2^shift.
struct FixedPoint {
  std::vector<int32_t> multipliers;
  int shift = 0;
};

/// The nearest multipliers of at most `bits` bits, under the shortest shift that loses none of them.
FixedPoint to_fixed_point(std::span<const double> values, int bits);

/// A leaky slope in 0..1 as a constant of 8 bits and a shift: 0.1 is 205 / 2^11.
std::pair<int32_t, int> to_slope(double slope);

/// What an operator needs to make its integer layer, once every tensor has its scales.
/// A "step" is the real value of one unit of a channel's accumulator.
struct LayerQuantizer {
  const Model& model;
  const FloatLayer& source;
  std::span<const Range> ranges;  ///< of the output, before the activation
  const Arithmetic& arithmetic;

  const Quantization& input(int index) const { return model.layers[source.inputs[index]].quantization; }

  /// The scales that the output stage rounds to: the output's, or those of its table's index.
  std::vector<double> stage_scales(const Layer& layer) const { return stage_quantization(layer).scales; }

  /// Builds the output stage for accumulators whose steps are given.
  void fit_fixed_steps(std::span<const double> steps, Layer& layer) const;

  /// Builds the output stage for steps of at least `least`, and returns those that its multipliers hit exactly.
  std::vector<double> fit_free_steps(std::vector<double> least, Layer& layer) const;

 private:
  Quantization stage_quantization(const Layer& layer) const;
  void complete_stage(const Quantization& rounded, std::span<const double> steps, Layer& layer) const;
};

}  // namespace goldvec
