#pragma once

#include <span>

#include "goldvec/sim/arithmetic/scaling.hpp"
#include "goldvec/sim/tensor/integer_array.hpp"

/// The integer softmaxes of other runtimes, over one pixel's channels and in place. `exponentials[d]` is that of a
/// value d below the largest.
namespace goldvec {

/// TFLite's. Exponentials have 31 fraction bits, and the outputs are 256ths above the byte's lowest value.
void fixed_softmax(std::span<int64_t> values, std::span<const double> exponentials, const NumberFormat& output);

/// ONNX Runtime's, which sums in float32. After the 256 exponentials comes the number of steps that make 1.
void float_softmax(std::span<int64_t> values, std::span<const double> exponentials, const NumberFormat& output);

/// TFLite's for 16 bits, whose outputs are 32,768ths. `to_table` scales a difference so that 65,535 stands for 10. The
/// tables are interpolated: 513 entries of e^x for -10..0, and then 513 of 1 / (1 + x) for 0..1.
void interpolated_softmax(std::span<int64_t> values, Factor to_table, const IntegerArray& tables);

/// gemmlowp's e^x, for x <= 0 with 26 fraction bits. The result has 31.
int64_t fixed_exponential(int64_t x);

}  // namespace goldvec
