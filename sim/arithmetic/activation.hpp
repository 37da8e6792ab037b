#pragma once

#include "goldvec/sim/support/names.hpp"

namespace goldvec {

enum class Activation { linear, relu, leaky, mish, swish, logistic };

constexpr auto names(Activation) { return name_list("linear", "relu", "leaky", "mish", "swish", "logistic"); }

/// The others only scale negative values, which a multiplier does.
constexpr bool needs_table(Activation activation) { return activation > Activation::leaky; }

/// The real function, for the float network and for filling tables.
double activate(Activation activation, double leaky_slope, double x);

}  // namespace goldvec
