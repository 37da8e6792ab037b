#include "goldvec/sim/arithmetic/softmax.hpp"

#include "goldvec/sim/arithmetic/output_stage.hpp"

namespace goldvec {
namespace {

constexpr int64_t kOne = int64_t{1} << 31;

int64_t times(int64_t a, int64_t b) { return rounding_shift(a * b, 31, Rounding::half_up); }
int64_t halved(int64_t value, int shift) { return rounding_shift(value, shift, Rounding::half_away); }
int64_t saturated(int64_t value) { return std::clamp(value, -kOne, kOne - 1); }
int64_t with_fraction_bits(double value, int bits) { return std::llround(std::ldexp(value, bits)); }

/// 1 / (1 + x) for x in 0..1, by three steps of Newton's method with 29 fraction bits.
int64_t reciprocal_of_one_plus(int64_t x) {
  const int64_t half = (x + kOne) / 2;
  int64_t guess = with_fraction_bits(48.0 / 17, 29) + times(half, with_fraction_bits(-32.0 / 17, 29));
  for (int step = 0; step < 3; ++step) guess += saturated(4 * times(guess, kOne / 4 - times(half, guess)));
  return saturated(2 * guess);
}

/// The natural logarithm of a value in 1..4096 with 19 fraction bits. The result has 26.
int64_t fixed_logarithm(int64_t value) {
  using namespace logarithm;
  const auto width = [](int64_t x) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(x))); };
  // The value is a mantissa in 1/sqrt(2)..1 times a power of sqrt(2). One of two tries finds the mantissa.
  const int own_width = width(value);
  const int lower_width = width(times(value, kRootHalf));
  const int64_t mantissa =
      std::min(saturated(2 * times(value << (31 - own_width), kRootHalf)), saturated(value << (31 - lower_width)));
  const int64_t quarters = std::max(4 * (own_width - 20) + 1, 4 * (lower_width - 19) - 1);
  // A ratio of two cubics covers that range.
  const int64_t middle = (mantissa + kFourthRootHalf + 1) / 2;
  const int64_t distance = 2 * (mantissa - kFourthRootHalf);
  const int64_t square = times(distance, distance);
  const int64_t numerator = times(distance, mantissa) + times(times(distance, square), kCubic);
  const int64_t excess = times(middle, kConstant + distance + times(kQuadratic, square)) + times(kLinear, distance);
  const int64_t of_mantissa = times(halved(numerator, 6), reciprocal_of_one_plus(excess));
  return 2 * (times(quarters << 23, kOfTwo) + of_mantissa);
}

constexpr size_t kCurveEntries = 513;

int64_t interpolate(const IntegerArray& tables, size_t first, int64_t value) {
  const size_t index = first + 256 + (value >> 7);
  return tables[index] + rounding_shift((tables[index + 1] - tables[index]) * (value & 127), 7, Rounding::half_up);
}

}  // namespace

int64_t fixed_exponential(int64_t x) {
  constexpr int64_t kQuarter = 1 << 24;
  if (x == 0) return kOne - 1;
  // Four Taylor terms about -1/8 cover the last quarter; each further bit of x is a constant factor.
  const int64_t last_quarter = (x & (kQuarter - 1)) - kQuarter;
  const int64_t t = last_quarter * 32 + kOne / 8;
  const int64_t square = times(t, t);
  const int64_t higher =
      halved(times(halved(times(square, square), 2) + times(square, t), with_fraction_bits(1.0 / 3, 31)) + square, 1);
  const int64_t centre = with_fraction_bits(std::exp(-0.125), 31);
  int64_t result = centre + times(centre, t + higher);
  for (int bit = 0; bit < 7; ++bit) {
    if (((last_quarter - x) & (kQuarter << bit)) != 0)
      result = times(result, with_fraction_bits(std::exp(-std::ldexp(0.25, bit)), 31));
  }
  return result;
}

void fixed_softmax(std::span<int64_t> values, std::span<const double> exponentials, const NumberFormat& output) {
  const int64_t largest = *std::max_element(values.begin(), values.end());
  int64_t total = 0;
  for (int64_t& value : values) {
    value = static_cast<int64_t>(exponentials[largest - value]);
    total += halved(value, 12);
  }
  const auto width = static_cast<int>(std::bit_width(static_cast<uint64_t>(total)));
  const int64_t inverse = reciprocal_of_one_plus((width <= 32 ? total << (32 - width) : total >> (width - 32)) - kOne);
  const Bound range = output.range();
  for (int64_t& value : values) {
    // No share is negative, so a tie that goes up goes away from zero.
    const int64_t product = (inverse * value + kOne / 2) >> 31;
    const int64_t share = ((product >> (width + 2)) + 1) >> 1;
    value = std::min(share + range.low, range.high);
  }
}

void fixed_log_softmax(std::span<int64_t> values, std::span<const int64_t> exponentials,
                       std::span<const int64_t> depths, Factor to_output, const NumberFormat& output) {
  const int64_t largest = *std::max_element(values.begin(), values.end());
  int64_t total = 0;
  for (const int64_t value : values) total += exponentials[largest - value];
  const int64_t of_total = fixed_logarithm(total);
  for (int64_t& value : values) {
    const int64_t steps = scaled(-depths[largest - value] - of_total, to_output, Rounding::half_away);
    value = apply_overflow(steps + output.zero_point, Overflow::saturate, output);
  }
}

void float_softmax(std::span<int64_t> values, std::span<const double> exponentials, const NumberFormat& output) {
  const int64_t largest = *std::max_element(values.begin(), values.end());
  const auto exponential = [&](int64_t value) { return static_cast<float>(exponentials[largest - value]); };
  float total = 0;
  for (const int64_t value : values) total += exponential(value);
  // A double this large has no fraction, so adding it rounds to even.
  constexpr double kWhole = 0x1p52;
  const Bound range = output.range();
  const int64_t zero_point = output.zero_point;
  for (int64_t& value : values) {
    const double steps = std::min(0x1p40, exponential(value) * exponentials.back() / total);
    value = std::clamp(static_cast<int64_t>(steps + kWhole - kWhole) + zero_point, range.low, range.high);
  }
}

void interpolated_softmax(std::span<int64_t> values, Factor to_table, const IntegerArray& tables) {
  const auto short_value = [](int64_t value) { return std::clamp<int64_t>(value, INT16_MIN, INT16_MAX); };
  const int64_t largest = *std::max_element(values.begin(), values.end());
  int64_t total = 0;
  for (int64_t& value : values) {
    const int64_t below = scaled(value - largest, to_table, Rounding::half_away, Product::gemmlowp);
    value = interpolate(tables, 0, short_value(below + INT16_MAX));
    total += value;
  }
  // The total is brought into 1..2 with 16 fraction bits, and its excess over 1 is spread over the table.
  const auto width = static_cast<int>(std::bit_width(static_cast<uint64_t>(total)));
  const int64_t normalized = LongProduct(total, 1 << 17).shifted(width, Rounding::half_up);
  const int64_t inverse = interpolate(tables, kCurveEntries, short_value(normalized - (1 << 16) - (1 << 15)));
  for (int64_t& value : values)
    value = std::clamp<int64_t>(rounding_shift(value * inverse, width - 1, Rounding::half_up), 0, INT16_MAX);
}

}  // namespace goldvec
