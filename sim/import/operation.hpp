#pragma once

#include <cmath>
#include <numbers>

#include "goldvec/sim/arithmetic/activation.hpp"
#include "goldvec/sim/arithmetic/elementary.hpp"
#include "goldvec/sim/arithmetic/rounding.hpp"
#include "goldvec/sim/import/constant.hpp"
#include "goldvec/sim/ops/parameters.hpp"
#include "goldvec/sim/tensor/number_format.hpp"

namespace goldvec::importing {

/// What a graph does to each element, or to each pair.
struct Operation {
  /// The second operand of `leak` is the slope for negative values.
  enum class Kind { activate, clamp, add, subtract, multiply, divide, maximum, minimum, leak, power };

  Kind kind = Kind::activate;
  Activation activation = Activation::linear;
  float slope = 1;
  float low = -INFINITY;
  float high = INFINITY;
  bool swapped = false;  ///< the second operand comes first
  /// The function as the file's runtime computes it, if that is not simply the activation.
  std::function<float(float)> curve{};
  std::string curve_name{};

  static Operation of(Activation activation, float slope = 1) { return {Kind::activate, activation, slope}; }
  static Operation of(Activation activation, std::function<float(float)> curve) {
    return {.activation = activation, .curve = std::move(curve)};
  }
  static Operation named(std::string name, std::function<float(float)> curve) {
    return {.curve = std::move(curve), .curve_name = std::move(name)};
  }
  static Operation between(float low, float high) { return {.kind = Kind::clamp, .low = low, .high = high}; }

  std::string_view name() const {
    if (kind == Kind::activate) return curve_name.empty() ? name_of(activation) : std::string_view(curve_name);
    return name_list("", "clip", "add", "sub", "mul", "div", "max", "min", "prelu", "pow")
        .at(static_cast<size_t>(kind));
  }

  bool has_operand() const { return kind > Kind::clamp; }
  bool is_curve() const { return curve || needs_table(activation); }
  /// Whether it only holds values above or below a limit.
  bool is_limit() const { return kind == Kind::clamp || kind == Kind::maximum || kind == Kind::minimum; }
  /// Whether it is a gain and an offset, when the second operand is a constant.
  bool is_affine() const { return (kind >= Kind::add && kind <= Kind::multiply) || (kind == Kind::divide && !swapped); }
  /// Whether an output stage's slope and limits can do it.
  bool is_leak_or_clamp() const { return !has_operand() && !is_curve() && slope > 0 && slope <= 1; }

  template <class Real>
  Real operator()(Real a, Real b) const {
    if (swapped) std::swap(a, b);
    if (curve) return curve(static_cast<float>(a));
    // clang-format off
    switch (kind) {
      case Kind::activate: return static_cast<Real>(activate(activation, slope, a));
      case Kind::clamp:    return std::min<Real>(high, std::max<Real>(low, a));
      case Kind::add:      return a + b;
      case Kind::subtract: return a - b;
      case Kind::multiply: return a * b;
      case Kind::maximum:  return std::max(a, b);
      case Kind::minimum:  return std::min(a, b);
      case Kind::leak:     return a < 0 ? a * b : a;
      case Kind::power:    return static_cast<Real>(portable::pow(a, b));
      case Kind::divide:   break;
    }
    // clang-format on
    return a / b;
  }

  /// The gain and the offset of an operation that is affine.
  std::pair<double, double> as_affine(double constant) const {
    if (kind == Kind::multiply || kind == Kind::divide) return {(*this)(1.0, constant), 0};
    return {kind == Kind::subtract && swapped ? -1 : 1, (*this)(0.0, constant)};
  }

  /// With a constant that has one value, or one per channel.
  FloatCurve with(const Constant& operand) const {
    return [operation = *this, constants = operand.real().values](float value, int channel) {
      return operation(value, static_cast<float>(constants[channel % constants.size()]));
    };
  }
};

/// The approximation of GELU that both runtimes offer.
inline float gelu_by_tanh(float x) {
  const double inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
  return static_cast<float>(x * (1 + activate(Activation::tanh, 0, inner)) / 2);
}

/// The integers that stand for a tensor's real values, and how a value finds its own.
struct Grid {
  NumberFormat format{};
  std::vector<float> scales{1};  ///< one, or one per channel
  Rounding rounding = Rounding::half_even;
  bool zero_point_first = false;  ///< it is added before the rounding
  bool operator==(const Grid&) const = default;

  int64_t lowest() const { return format.lowest(); }
  int64_t highest() const { return format.highest(); }
  float scale(size_t channel = 0) const { return scales[scales.size() == 1 ? 0 : channel]; }
  float real(int64_t level, size_t channel) const {
    return static_cast<float>(level - format.zero_point) * scale(channel);
  }

  int64_t level(float value, size_t channel = 0) const {
    const int64_t early = zero_point_first ? format.zero_point : 0;
    const int64_t late = format.zero_point - early;
    if (std::isinf(value)) return value < 0 ? lowest() : highest();
    const int64_t steps = round_real(value / scale(channel) + static_cast<float>(early), rounding);
    return std::clamp(steps, lowest() - late, highest() - late) + late;
  }

  /// Whether every value beyond these limits would be stored as they are anyway.
  bool lies_within(float low, float high) const { return level(low) == lowest() && level(high) == highest(); }

  Quantization quantization(int channels) const {
    Quantization result{format, {}};
    for (int c = 0; c < channels; ++c) result.scales.push_back(scale(c));
    return result;
  }
};

inline bool is_power_of_two(double value) { return value == std::ldexp(1, std::ilogb(value)); }

inline void validate(const Grid& grid) {
  validate(grid.format);
  for (const float scale : grid.scales)
    require(std::isnormal(scale) && scale > 0, "scale {} is not a positive number", scale);
}

}  // namespace goldvec::importing
