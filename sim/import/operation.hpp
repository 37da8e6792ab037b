#pragma once

#include <cmath>

#include "goldvec/sim/arithmetic/activation.hpp"
#include "goldvec/sim/arithmetic/rounding.hpp"
#include "goldvec/sim/import/constant.hpp"
#include "goldvec/sim/tensor/quantization.hpp"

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
  std::vector<float> scales{1};  ///< one, or one per channel
  int64_t zero_point = 0;
  Element element{8};
  bool narrow = false;  ///< the lowest signed or highest unsigned level is not used
  Rounding rounding = Rounding::half_even;
  bool zero_point_first = false;  ///< it is added before the rounding

  ByteType type() const { return {element.is_signed, static_cast<int32_t>(zero_point)}; }
  int64_t lowest() const { return element.lowest() + (narrow && element.is_signed ? 1 : 0); }
  int64_t highest() const { return element.highest() - (narrow && !element.is_signed ? 1 : 0); }
  float scale(size_t channel = 0) const { return scales[scales.size() == 1 ? 0 : channel]; }
  float real(int64_t level, size_t channel) const { return static_cast<float>(level - zero_point) * scale(channel); }

  int64_t level(float value, size_t channel = 0) const {
    const int64_t early = zero_point_first ? zero_point : 0;
    return std::clamp(round_real(value / scale(channel) + static_cast<float>(early), rounding) + zero_point - early,
                      lowest(), highest());
  }

  Quantization quantization(int channels) const {
    Quantization result{type(), {}};
    for (int c = 0; c < channels; ++c) result.scales.push_back(scale(c));
    return result;
  }
};

/// Of a grid whose levels must be bytes.
inline void validate(const Grid& grid) {
  require(grid.element.bits >= 1 && grid.element.bits <= 8, "a tensor has 1 to 8 bits, not {}", grid.element.bits);
  require(grid.zero_point >= grid.type().lowest() && grid.zero_point <= grid.type().highest(),
          "zero point {} does not fit in a byte", grid.zero_point);
  require(grid.lowest() <= grid.highest(), "it has no levels");
  for (const float scale : grid.scales)
    require(std::isnormal(scale) && scale > 0, "scale {} is not a positive number", scale);
}

}  // namespace goldvec::importing
