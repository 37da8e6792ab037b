#pragma once

#include <cmath>

#include "goldvec/sim/arithmetic/activation.hpp"
#include "goldvec/sim/arithmetic/rounding.hpp"
#include "goldvec/sim/import/constant.hpp"
#include "goldvec/sim/tensor/number_format.hpp"

namespace goldvec::importing {

/// What a graph does to each element, or to each pair.
struct Operation {
  enum class Kind { activate, clamp, add, subtract, multiply, divide };

  Kind kind = Kind::activate;
  Activation activation = Activation::linear;
  float slope = 1;
  float low = -INFINITY;
  float high = INFINITY;
  bool swapped = false;  ///< the second operand comes first

  static Operation of(Activation activation, float slope = 1) { return {Kind::activate, activation, slope}; }
  static Operation between(float low, float high) { return {.kind = Kind::clamp, .low = low, .high = high}; }

  std::string_view name() const {
    return kind == Kind::activate ? name_of(activation)
                                  : name_list("", "clip", "add", "sub", "mul", "div").at(static_cast<size_t>(kind));
  }

  template <class Real>
  Real operator()(Real a, Real b) const {
    if (swapped) std::swap(a, b);
    // clang-format off
    switch (kind) {
      case Kind::activate: return static_cast<Real>(activate(activation, slope, a));
      case Kind::clamp:    return std::min<Real>(high, std::max<Real>(low, a));
      case Kind::add:      return a + b;
      case Kind::subtract: return a - b;
      case Kind::multiply: return a * b;
      case Kind::divide:   break;
    }
    // clang-format on
    return a / b;
  }

  /// As a gain and an offset of the first operand, if the second is `constant`.
  std::pair<double, double> as_affine(double constant) const {
    require(kind != Kind::divide || !swapped, "only a constant can be divided by");
    if (kind == Kind::multiply || kind == Kind::divide) return {(*this)(1.0, constant), 0};
    return {kind == Kind::subtract && swapped ? -1 : 1, (*this)(0.0, constant)};
  }
};

/// The integers that stand for a tensor's real values, and how a value finds its own.
struct Grid {
  NumberFormat format{};
  std::vector<float> scales{1};  ///< one, or one per channel
  Rounding rounding = Rounding::half_even;
  bool zero_point_first = false;  ///< it is added before the rounding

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
