#pragma once

#include "goldvec/sim/quantize/frontier.hpp"

namespace goldvec {

/// Fits one group of a convolution's filters to what calibration saw: integer windows in, the float layer's sums out.
/// Weights here multiply input values less their zero point, so they have the input's scales folded in.
class FilterFit {
 public:
  /// Without a frontier it has no data, and only rounds to nearest.
  FilterFit(const FloatLayer& layer, int index, const Quantization& input, int group, const Frontier* frontier);
  FilterFit(FilterFit&&) noexcept;
  FilterFit& operator=(FilterFit&&) noexcept;
  ~FilterFit();

  /// The magnitude of a filter's largest weight.
  double largest(int filter) const;

  /// The variance that rounding the weights to steps of 1 adds to a sum.
  double rounding_noise() const;

  /// Rounds each filter to whole multiples of its step, at most `limit` of them, and stores them from `first` on. The
  /// error of each weight is handed to those not yet rounded, as far as their inputs go with its own; `biases` gets
  /// what is left on average.
  void round(std::span<const double> steps, int limit, IntegerArray& weights, size_t first,
             std::span<double> biases) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace goldvec
