#pragma once

#include "goldvec/sim/arithmetic/elementary.hpp"
#include "goldvec/sim/quantize/calibrate.hpp"
#include "goldvec/sim/quantize/options.hpp"
#include "goldvec/sim/quantize/widths.hpp"

namespace goldvec {

/// The least that is not below `value`.
inline double power_of_two_above(double value) { return value == 0 ? 0 : std::ldexp(1, portable::ceil_log2(value)); }

/// The zero point and per-channel scales that cover `ranges` with the least relative waste.
Quantization cover(std::span<const Range> ranges, const Arithmetic& arithmetic, int bits);

/// Every tensor's quantization. Tensors joined by layers that move values agree, so those layers need no arithmetic.
/// Layers are quantized in order, and the first to write a channel may still widen its scale.
class Scales {
 public:
  Scales(const Network& network, const Distributions& seen, size_t inputs_seen, const Arithmetic& arithmetic,
         std::span<const LayerWidths> widths);

  Quantization of(int layer) const;

  /// What of(layer) would give after widen(layer, wanted).
  std::vector<double> widened(int layer, std::span<const double> wanted) const;
  /// Raises each scale that is not settled to at least `wanted`, in every channel that shares it.
  void widen(int layer, std::span<const double> wanted);
  void settle(int layer);

 private:
  struct Shared {
    double scale = 0;
    bool settled = false;
  };

  std::vector<NumberFormat> formats_;
  std::vector<std::vector<int>> shared_of_;  ///< per layer and channel
  std::vector<Shared> shared_;
};

}  // namespace goldvec
