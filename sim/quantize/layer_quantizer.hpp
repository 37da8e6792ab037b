#pragma once

#include "goldvec/sim/arithmetic/fixed_point.hpp"
#include "goldvec/sim/quantize/frontier.hpp"
#include "goldvec/sim/quantize/scales.hpp"

namespace goldvec {

/// What an operator needs to make its integer layer, once the layers before it are made.
/// A "step" is the real value of one unit of a channel's accumulator.
struct LayerQuantizer {
  const Model& model;
  const FloatLayer& source;
  int index;
  std::span<const Distribution> seen;  ///< the output, before the activation
  std::span<const double> sensitivity;
  const Arithmetic& arithmetic;
  const LayerWidths& widths;
  Scales& scales;
  const Frontier* frontier;  ///< null if weights are only to be rounded
  StandardStage& stage;      ///< what it builds

  const Quantization& input(int which) const { return model.layers[source.inputs[which]].quantization; }

  /// The scales that the output stage rounds to: the output's, or those of its table's index.
  std::vector<double> stage_scales() const { return stage_quantization().scales; }

  /// Builds the output stage for accumulators whose steps are given.
  void fit_fixed_steps(std::span<const double> steps) const;

  /// Builds the output stage for steps of at least `least`, and returns those that its multipliers hit exactly.
  /// A step of 1 adds `noise` to the variance of each channel's sums.
  std::vector<double> fit_free_steps(std::vector<double> least, std::span<const double> noise) const;

  void set_biases(std::span<const double> biases, std::span<const double> steps) const;

 private:
  /// The bits of a multiplier that the fit may choose.
  int free_bits() const;
  /// Whether the bias does a zero point's work, so that hardware without one still uses the whole table.
  bool shifts_index_by_bias() const;
  Quantization stage_quantization() const;
  void balance_shared_ratio(std::span<const double> least, std::span<const double> noise) const;
  void complete_stage(const Quantization& rounded) const;
  void fill_table(const Quantization& index_type) const;
  /// The finest step, relative to a bias or to an output, that a sum may have.
  double finest_ratio() const;
};

}  // namespace goldvec
