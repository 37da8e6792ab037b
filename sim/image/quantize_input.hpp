// Between real values and integers.
#pragma once

#include "goldvec/sim/graph/model.hpp"

namespace goldvec {

/// Rounds to nearest with ties upward, unless `intake` has a rule of its own, and saturates.
Tensor quantize_input(const FloatTensor& values, const Quantization& quantization, const Intake& intake = {});

inline Tensor quantize_input(const FloatTensor& values, const Model& model, int input = 0) {
  return quantize_input(values, model.layers[input].quantization, model.intakes[input]);
}

/// The same for whole pixels, however many, into memory of the quantization's storage. Rejects a NaN or an infinity.
void quantize_values(std::span<const float> values, const Quantization& quantization, const Intake& intake,
                     void* integers);

/// goldvec's own rule, for values that have more bits than a float32.
void quantize_values(std::span<const double> values, const Quantization& quantization, void* integers);

FloatTensor dequantize(const Tensor& integers, const Quantization& quantization);

/// The real values of whole pixels, however many. `Real` is float or double.
template <class Real>
void dequantize(const void* integers, const Quantization& quantization, std::span<Real> values) {
  const size_t channels = quantization.scales.size();
  visit_storage(quantization.storage(), [&]<class T>(T) {
    const T* in = static_cast<const T*>(integers);
    for (size_t first = 0; first < values.size(); first += channels) {
      for (size_t c = 0; c < channels; ++c) {
        const auto steps = static_cast<double>(in[first + c] - quantization.zero_point);
        values[first + c] = static_cast<Real>(steps * quantization.scales[c]);
      }
    }
  });
}

}  // namespace goldvec
