// The steps of which an output stage is a list.
#pragma once

#include <variant>

#include "goldvec/sim/arithmetic/activation.hpp"
#include "goldvec/sim/arithmetic/overflow.hpp"
#include "goldvec/sim/arithmetic/scaling.hpp"
#include "goldvec/sim/tensor/fields.hpp"

namespace goldvec::steps {

// Every step has the same five parts:
//   operator()  defines it, for one value of one channel;
//   piece       is the same for two values only if the step never turns back between them;
//   prove       checks its constants, and turns the bounds of each channel's inputs into those of its results;
//   fields      lists its parameters;
//   text        describes it in a few words.

/// Adds a constant of each channel.
struct Bias {
  static constexpr std::string_view kName = "bias";
  std::vector<int64_t> values{};

  bool operator==(const Bias&) const = default;
  int64_t operator()(int channel, int64_t value) const { return wrapping_add(value, values[channel]); }
  static int64_t piece(int, int64_t) { return 0; }
  void prove(std::span<Bound> bounds) const;
  Fields fields();
  static std::string text() { return "+ bias"; }
};

/// A multiplier and a shift for each channel.
struct Factors {
  std::vector<int32_t> multipliers{};
  std::vector<int32_t> shifts{};

  bool operator==(const Factors&) const = default;
  Factor operator[](size_t channel) const { return {multipliers[channel], shifts[channel]}; }
  void set(size_t channel, Factor factor) {
    multipliers[channel] = factor.multiplier;
    shifts[channel] = factor.shift;
  }
};

/// Multiplies, shifts and rounds. Negative values have factors of their own, which gives a ReLU or a leaky ReLU with
/// no second rounding.
struct Scale {
  static constexpr std::string_view kName = "scale";
  static constexpr int kFractionBits = 24;
  Factors positive{};
  Factors negative{};
  Rounding rounding = Rounding::half_up;
  Product product = Product::exact;
  /// Empty, or the part of each channel's bias that is less than one step, in units of 2^-kFractionBits.
  std::vector<int32_t> bias_fraction{};

  bool operator==(const Scale&) const = default;
  Factor factor(int channel, int64_t value) const { return (value < 0 ? negative : positive)[channel]; }
  /// What the bias's fraction adds to a product.
  int32_t addend(int channel, int32_t multiplier) const {
    if (bias_fraction.empty()) return 0;
    return static_cast<int32_t>(int64_t{bias_fraction[channel]} * multiplier >> kFractionBits);
  }
  int64_t operator()(int channel, int64_t value) const {
    const Factor own = factor(channel, value);
    return scaled(value, own, rounding, product, addend(channel, own.multiplier));
  }
  int64_t piece(int channel, int64_t value) const { return factor(channel, value).multiplier < 0 ? 1 : 0; }
  void prove(std::span<Bound> bounds) const;
  Fields fields();
  std::string text() const;
};

/// Multiplies by a double, as LiteRT's fully connected kernel does, and rounds with ties away from zero.
struct ScaleFloat64 {
  static constexpr std::string_view kName = "scale_float64";
  std::vector<double> factors{};

  bool operator==(const ScaleFloat64&) const = default;
  int64_t operator()(int channel, int64_t value) const {
    return round_real(static_cast<double>(value) * factors[channel], Rounding::half_away);
  }
  static int64_t piece(int, int64_t) { return 0; }
  void prove(std::span<Bound> bounds) const;
  Fields fields() { return {{"factors", &factors}}; }
  static std::string text() { return "x a float64, half_away"; }
};

/// Shifts and rounds.
struct Round {
  static constexpr std::string_view kName = "round";
  std::vector<int32_t> shifts{};
  Rounding rounding = Rounding::half_up;

  bool operator==(const Round&) const = default;
  int64_t operator()(int channel, int64_t value) const { return rounding_shift(value, shifts[channel], rounding); }
  static int64_t piece(int, int64_t) { return 0; }
  void prove(std::span<Bound> bounds) const;
  Fields fields();
  std::string text() const;
};

/// Multiplies, shifts and rounds negative values alone.
struct Leak {
  static constexpr std::string_view kName = "leak";
  Factors slope{};
  Rounding rounding = Rounding::half_up;

  bool operator==(const Leak&) const = default;
  int64_t operator()(int channel, int64_t value) const {
    return value < 0 ? scaled(value, slope[channel], rounding) : value;
  }
  int64_t piece(int channel, int64_t value) const { return value < 0 && slope.multipliers[channel] < 0 ? 1 : 0; }
  void prove(std::span<Bound> bounds) const;
  Fields fields();
  std::string text() const;
};

/// Adds one constant to every channel, such as the output's zero point.
struct Offset {
  static constexpr std::string_view kName = "offset";
  int64_t amount = 0;

  bool operator==(const Offset&) const = default;
  int64_t operator()(int, int64_t value) const { return wrapping_add(value, amount); }
  static int64_t piece(int, int64_t) { return 0; }
  void prove(std::span<Bound> bounds) const;
  Fields fields();
  std::string text() const;
};

/// Saturates or wraps to a width.
struct Narrow {
  static constexpr std::string_view kName = "narrow";
  NumberFormat format{};  ///< with zero point 0
  Overflow overflow = Overflow::saturate;

  bool operator==(const Narrow&) const = default;
  int64_t operator()(int, int64_t value) const { return apply_overflow(value, overflow, format); }
  int64_t piece(int, int64_t value) const {
    return overflow == Overflow::wrap ? wrapping_subtract(value, format.wrapped(value)) : 0;
  }
  void prove(std::span<Bound> bounds) const;
  Fields fields();
  std::string text() const;
};

/// Looks a value up by its low bits, read as unsigned. The table's length is a power of two.
struct Lookup {
  static constexpr std::string_view kName = "table";
  IntegerArray entries{};

  bool operator==(const Lookup&) const = default;
  int64_t operator()(int, int64_t value) const { return entries[value & (entries.size() - 1)]; }
  static int64_t piece(int, int64_t value) { return value; }
  void prove(std::span<Bound> bounds) const;
  Fields fields();
  static std::string text() { return "table"; }
};

/// TOSA's 16-bit table. A signed value's upper bits choose two neighbours among 2^n + 1 entries, from the lowest value
/// up, and its low bits say how far between them it lies. The result keeps that many fraction bits.
struct Interpolate {
  static constexpr std::string_view kName = "interpolated_table";
  IntegerArray entries{};
  int fraction_bits = 7;

  bool operator==(const Interpolate&) const = default;
  int64_t operator()(int, int64_t value) const {
    const size_t intervals = entries.size() - 1;
    const size_t index = (static_cast<size_t>(value >> fraction_bits) + intervals / 2) & (intervals - 1);
    const auto fraction = static_cast<int64_t>(value & low_bits_mask(fraction_bits));
    return (entries[index] << fraction_bits) + (entries[index + 1] - entries[index]) * fraction;
  }
  int64_t piece(int, int64_t value) const { return value >> fraction_bits; }
  void prove(std::span<Bound> bounds) const;
  Fields fields();
  static std::string text() { return "interpolated table"; }
};

/// Counts the channel's thresholds that the value reaches, as FINN's MultiThreshold does.
struct Thresholds {
  static constexpr std::string_view kName = "thresholds";
  IntegerArray values{};
  std::array<int, 2> sides{};  ///< channels, and thresholds in each

  bool operator==(const Thresholds&) const = default;
  int64_t operator()(int channel, int64_t value) const {
    int64_t reached = 0;
    for (int i = 0; i < sides[1]; ++i) reached += value >= values[size_t{1} * channel * sides[1] + i] ? 1 : 0;
    return reached;
  }
  static int64_t piece(int, int64_t) { return 0; }
  void prove(std::span<Bound> bounds) const;
  Fields fields();
  std::string text() const;
};

using Step = std::variant<Bias, Scale, ScaleFloat64, Round, Leak, Offset, Narrow, Lookup, Interpolate, Thresholds>;

}  // namespace goldvec::steps
