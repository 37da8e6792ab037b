#pragma once

#include "goldvec/sim/graph/model.hpp"

namespace goldvec {

/// How many of some real inputs lie outside the range of a model's input.
struct Clipping {
  int64_t clipped = 0;
  int64_t total = 0;

  /// `values` are whole pixels, however many, as the network takes them.
  static Clipping of(std::span<const float> values, const Quantization& input);

  Clipping& operator+=(Clipping other);

  /// Rejects inputs that mostly clip, since they cannot mean what they were taken to mean.
  void require_minor(const Quantization& input) const;
  /// Empty if nothing clipped.
  std::string note(const Quantization& input) const;
};

}  // namespace goldvec
