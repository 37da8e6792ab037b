#pragma once

#include <optional>
#include <string_view>

#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/tensor/tensor.hpp"

namespace goldvec {

enum class Granularity { layer, channel };
constexpr auto names(Granularity) { return name_list("layer", "channel"); }

enum class Symmetry { symmetric, asymmetric };
constexpr auto names(Symmetry) { return name_list("symmetric", "asymmetric"); }

/// A description of the hardware's arithmetic. Start from a named one, then change what differs.
struct Arithmetic {
  std::string_view name;
  int multiplier_bits = 24;                   ///< 0 for no multiplier, only a shift
  Granularity scales = Granularity::channel;  ///< of multipliers, and of the network's outputs
  Granularity shifts = Granularity::layer;
  Symmetry activations = Symmetry::asymmetric;  ///< symmetric ones have zero point 0
  Rounding rounding = Rounding::half_up;
  Overflow overflow = Overflow::saturate;
  Place bias_place = Place::before;
  std::optional<Place> activation_place{};  ///< where the bias is, unless given
  std::optional<double> leaky_slope{};      ///< the network's own, unless given
  Product product = Product::exact;
  /// Every tensor, filter bank and bias is 8-bit numbers under one power of two.
  bool fix_points = false;

  bool operator==(const Arithmetic&) const = default;
};

inline constexpr std::array kArithmetics{
    Arithmetic{.name = "scaled"},
    Arithmetic{.name = "shift", .multiplier_bits = 0, .scales = Granularity::layer, .activations = Symmetry::symmetric},
    Arithmetic{.name = "dpu",
               .multiplier_bits = 0,
               .scales = Granularity::layer,
               .activations = Symmetry::symmetric,
               .leaky_slope = 26.0 / 256,
               .fix_points = true},
    Arithmetic{.name = "tflite",
               .multiplier_bits = kGemmlowpBits,
               .shifts = Granularity::channel,
               .rounding = Rounding::half_away,
               .product = Product::gemmlowp},
    Arithmetic{.name = "tflite_single", .multiplier_bits = kGemmlowpBits, .shifts = Granularity::channel},
    Arithmetic{.name = "onnx",
               .multiplier_bits = kFloatBits,
               .shifts = Granularity::channel,
               .rounding = Rounding::half_even,
               .product = Product::float32},
};

enum class Method {
  fitted,  ///< fit each layer's weights and biases to the calibration inputs
  ranges,  ///< only measure ranges on them, and round each weight to nearest
};
constexpr auto names(Method) { return name_list("fitted", "ranges"); }

struct QuantizeOptions {
  Arithmetic arithmetic = kArithmetics[0];
  Method method = Method::fitted;
  /// `channel` gives an activation a table for each channel, where one for the layer would cost too much.
  Granularity tables = Granularity::channel;
  // Each of these four lists holds "N" for every layer, or "LAYER=N". Later entries win.
  std::vector<std::string> weight_bits{};
  std::vector<std::string> activation_bits{};
  std::vector<std::string> accumulator_bits{};
  std::vector<std::string> product_shift{};
  Overflow accumulator_overflow = Overflow::wrap;
  Rounding product_rounding = Rounding::floor;
  AxisOrder accumulator_order = AxisOrder::hwc;

  bool sets_widths() const {
    return !weight_bits.empty() || !activation_bits.empty() || !accumulator_bits.empty() || !product_shift.empty();
  }
};

}  // namespace goldvec
