#include "goldvec/sim/arithmetic/elementary.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace goldvec::portable {
namespace {

constexpr double kSeriesReach = std::numbers::ln2 / 2;

/// Taylor's series, for |x| up to kSeriesReach. Its even and odd terms are summed apart, which halves the latency.
double expm1_series(double x) {
  static constexpr auto kInverseFactorials = [] {
    std::array<double, 15> inverses{1};
    for (size_t n = 1; n < inverses.size(); ++n) inverses[n] = inverses[n - 1] / static_cast<double>(n);
    return inverses;
  }();
  const double square = x * x;
  double odd = 0;
  double even = 0;
  for (size_t n = kInverseFactorials.size() - 1; n > 0; n -= 2) {
    even = even * square + kInverseFactorials[n];
    odd = odd * square + kInverseFactorials[n - 1];
  }
  return x * odd + square * even;
}

}  // namespace

double exp(double x) {
  constexpr double kLargest = 709;
  if (std::isnan(x) || x > kLargest) return x * INFINITY;
  if (x < 1 - kLargest) return 0;
  // ln 2 in two parts, of which the first has so few bits that its multiples are exact.
  constexpr double kLn2High = 0x1.62e42feep-1;
  constexpr double kLn2Low = 0x1.a39ef35793c76p-33;
  const auto octaves = static_cast<int>(x * std::numbers::log2e + std::copysign(0.5, x));
  const double rest = (x - octaves * kLn2High) - octaves * kLn2Low;
  const auto power_of_two = std::bit_cast<double>(static_cast<uint64_t>(octaves + 1023) << 52);
  return (1 + expm1_series(rest)) * power_of_two;
}

double expm1(double x) { return std::abs(x) <= kSeriesReach ? expm1_series(x) : exp(x) - 1; }

double log1p(double x) {
  // The series of 2 atanh(ratio), with |ratio| at most 1/3.
  const double ratio = x / (2 + x);
  double sum = 0;
  for (int n = 35; n > 0; n -= 2) sum = sum * (ratio * ratio) + 1.0 / n;
  return 2 * ratio * sum;
}

double log(double x) {
  const int octaves = std::ilogb(x * std::numbers::sqrt2);
  return octaves * std::numbers::ln2 + log1p(std::ldexp(x, -octaves) - 1);
}

double erf(double x) {
  constexpr double kFlat = 6;
  if (std::abs(x) >= kFlat) return std::copysign(1, x);
  // This series has terms of one sign, so nothing cancels.
  double sum = x;
  double term = x;
  for (int n = 1; std::abs(term) > std::abs(sum) * 1e-17; ++n) {
    term *= 2 * x * x / (2 * n + 1);
    sum += term;
  }
  return 2 * std::numbers::inv_sqrtpi * exp(-x * x) * sum;
}

double pow(double base, double exponent) {
  constexpr int kMostFactors = 64;
  if (exponent == 0.5) return std::sqrt(base);
  if (exponent == std::floor(exponent) && std::abs(exponent) <= kMostFactors) {
    double product = 1;
    for (int i = 0; i < std::abs(static_cast<int>(exponent)); ++i) product *= base;
    return exponent < 0 ? 1 / product : product;
  }
  if (base == 0) return exponent > 0 ? 0 : INFINITY;
  return base > 0 ? exp(exponent * log(base)) : NAN;
}

int ceil_log2(double value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return fraction == 0.5 ? exponent - 1 : exponent;
}

}  // namespace goldvec::portable
