#pragma once

#include "goldvec/sim/float/gemm.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {

/// A matrix product on the widest vectors that this CPU has. Its bits are the same on every CPU.
void gemm(const GemmArguments& arguments);

/// Copies one group's channels under the window of output `pixel` to `row`, in weight order, with zeros for padding.
void gather_window(const FloatLayer& layer, const FloatTensor& input, size_t pixel, int group, float* row);

void convolve(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output);

}  // namespace goldvec
