#pragma once

#include "goldvec/sim/support/names.hpp"

namespace goldvec {

enum class Activation {
  linear,
  relu,
  leaky,
  mish,
  swish,
  logistic,
  tanh,
  relu6,
  hard_sigmoid,
  hard_swish,
  softplus,
  elu,
  selu,
  gelu
};

constexpr auto names(Activation) {
  return name_list("linear", "relu", "leaky", "mish", "swish", "logistic", "tanh", "relu6", "hard_sigmoid",
                   "hard_swish", "softplus", "elu", "selu", "gelu");
}

inline constexpr double kSeluAlpha = 1.6732632423543772;
inline constexpr double kSeluGamma = 1.0507009873554805;

/// The others only scale negative values, which a multiplier does.
constexpr bool needs_table(Activation activation) { return activation > Activation::leaky; }

/// The real function, for the float network and for filling tables.
double activate(Activation activation, double leaky_slope, double x);

/// The ends past which a table's function is flat, so that saturating its index costs nothing.
std::pair<double, double> varying_part(Activation activation);

/// No function that goes on rising lies further than this below a positive x.
inline constexpr double kMostBelowIdentity = 0.375;

}  // namespace goldvec
