#include "goldvec/sim/arithmetic/activation.hpp"

#include <cmath>

namespace goldvec {

double activate(Activation activation, double leaky_slope, double x) {
  switch (activation) {
    case Activation::linear:
      break;
    case Activation::relu:
      return std::max(x, 0.0);
    case Activation::leaky:
      return x > 0 ? x : leaky_slope * x;
    case Activation::mish:
      return x * std::tanh(std::log1p(std::exp(x)));
    case Activation::swish:
      return x / (1 + std::exp(-x));
    case Activation::logistic:
      return 1 / (1 + std::exp(-x));
  }
  return x;
}

}  // namespace goldvec
