#include "goldvec/sim/arithmetic/activation.hpp"

#include <cmath>
#include <numbers>

#include "goldvec/sim/arithmetic/elementary.hpp"

namespace goldvec {
namespace {

/// Past this, tanh is 1 in a double.
constexpr double kFlatTanh = 20;

double hyperbolic_tangent(double x) {
  const double grown = portable::expm1(2 * std::min(std::abs(x), kFlatTanh));
  return std::copysign(grown / (grown + 2), x);
}

/// x * tanh(softplus(x)), with one exponential.
double mish(double x) {
  const double power = portable::exp(std::min(x, kFlatTanh));
  const double grown = power * (power + 2);
  return x * (grown / (grown + 2));
}

}  // namespace

double activate(Activation activation, double leaky_slope, double x) {
  switch (activation) {
    case Activation::linear:
      break;
    case Activation::relu:
      return std::max(x, 0.0);
    case Activation::leaky:
      return x > 0 ? x : leaky_slope * x;
    case Activation::mish:
      return mish(x);
    case Activation::swish:
      return x / (1 + portable::exp(-x));
    case Activation::logistic:
      return 1 / (1 + portable::exp(-x));
    case Activation::tanh:
      return hyperbolic_tangent(x);
    case Activation::relu6:
      return std::clamp(x, 0.0, 6.0);
    case Activation::hard_sigmoid:
      return std::clamp(x / 6 + 0.5, 0.0, 1.0);
    case Activation::hard_swish:
      return x * std::clamp(x / 6 + 0.5, 0.0, 1.0);
    case Activation::softplus:
      return std::max(x, 0.0) + portable::log1p(portable::exp(-std::abs(x)));
    case Activation::elu:
      return x > 0 ? x : portable::expm1(x);
    case Activation::selu:
      return kSeluGamma * (x > 0 ? x : kSeluAlpha * portable::expm1(x));
    case Activation::gelu:
      return x * (1 + portable::erf(x / std::numbers::sqrt2)) / 2;
  }
  return x;
}

std::pair<double, double> varying_part(Activation activation) {
  switch (activation) {
    case Activation::logistic:
      return {-8, 8};
    case Activation::tanh:
      return {-4, 4};
    case Activation::relu6:
      return {0, 6};
    case Activation::hard_sigmoid:
      return {-3, 3};
    case Activation::hard_swish:
      return {-3, INFINITY};
    default:
      return {-8, INFINITY};
  }
}

}  // namespace goldvec
