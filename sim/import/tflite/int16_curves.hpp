// TFLite's curves for 16-bit tensors, which interpolate in tables.
#pragma once

#include "goldvec/sim/import/runtime.hpp"

namespace goldvec::importing {

/// The logistic function and tanh.
Kernel int16_curve(Activation activation, const Grid& input, const Grid& output);

SoftmaxTables int16_softmax(const Grid& input, float sharpness, const Grid& output);

}  // namespace goldvec::importing
